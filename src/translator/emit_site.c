/* Fills in a suspension point. The frame's type is declared on the spot, where every local type is
 * in scope, and the way back in stands right after the way out:
 *
 *     if (coax__cx->cursor) {
 *         struct { const coax__site *coax__site; __typeof__(n) n; } *coax__frame;
 *         coax__frame = coax__save(coax__cx, &coax__here);
 *         coax__frame->n = n;
 *         return 0;
 *     coax__resume_1:
 *         coax__frame = coax__saved;
 *         n = coax__frame->n;
 *     } */
#include "translator/writer.h"

/* Others are copied as bytes: they may have const members, or be atomic, or be a bool that has no
 * value yet, which a sanitizer would object to reading. */
static bool is_assigned(const struct symbol *symbol) {
    if (symbol->storage == STORAGE_STABLE) return true;
    const struct type *type = symbol->type;
    return symbol->is_in_register ||
           (is_scalar(type) && type->kind != TYPE_BOOL && !type->is_atomic);
}

/* Frames are packed, and a leak checker sees only pointers that are aligned. */
enum rank { POINTERS, RECORDS, NUMBERS };

static enum rank rank_of(const struct symbol *symbol) {
    if (symbol->storage == STORAGE_STABLE || symbol->type->kind == TYPE_POINTER) return POINTERS;
    return is_arithmetic(symbol->type) ? NUMBERS : RECORDS;
}

static void declare_member(struct writer *w, const struct token *at, const struct symbol *symbol) {
    const char *name = symbol->spelling;
    if (is_assigned(symbol) || w->unit->options->for_debugger)
        write_format(w, at, "__typeof__(%s) %s;\n", name, name);
    else write_format(w, at, "char %s[sizeof %s];\n", name, name);
}

static void declare_frame(struct writer *w, const struct function *function,
                          const struct site *site) {
    const struct token *at = site->token;
    /* Volatile, or gcc pairs the stores up in vector registers, which the loads then wait for.
     * share/coax-gdb.py goes by the tag. */
    write_format(w, at,
                 "{\nvolatile struct __attribute__((__packed__, __aligned__(8), __may_alias__)) "
                 "coax__frame_%u_%s {\nconst coax__site *coax__site;\n",
                 site->state, function->name->name->text);
    for (enum rank rank = POINTERS; rank <= NUMBERS; rank++)
        for (size_t i = 0; i < site->saved.count; i++)
            if (rank_of(site->saved.items[i]) == rank) declare_member(w, at, site->saved.items[i]);
    const char *name = function->name->name->text;
    const char *resume =
        is_async(function) ? arena_format(&w->unit->arena, "%s__coax_resume", name) : "0";
    write_format(w, at,
                 "} *coax__frame;\n"
                 "static const coax__site coax__here = {%s, &%s__coax_function, %u, %u, sizeof "
                 "*coax__frame};\n",
                 resume, name, at->line, site->state);
}

static void save_variables(struct writer *w, const struct site *site) {
    for (size_t i = 0; i < site->saved.count; i++) {
        const char *name = site->saved.items[i]->spelling;
        if (is_assigned(site->saved.items[i]))
            write_format(w, site->token, "coax__frame->%s = %s;\n", name, name);
        else
            write_format(
                w, site->token,
                "__builtin_memcpy((void *)&coax__frame->%s, (const void *)&%s, sizeof %s);\n", name,
                name, name);
    }
}

/* `room` is an expression for where the frame goes. */
static void save_in(struct writer *w, const struct site *site, const char *room,
                    bool needs_header) {
    write_format(w, site->token, "coax__frame = %s;\n%s", room,
                 needs_header ? "coax__frame->coax__site = &coax__here;\n" : "");
    save_variables(w, site);
}

/* A suspending function has no result to give, so a tuned one that returns an integer gives the
 * size spilled so far. A caller that knows this need not wait for the cursor to go through memory,
 * which is most of the time that a deep suspension takes. */
static void write_spilled_size(struct writer *w, const struct site *site) {
    write_generated(w, site->token, "size_t coax__spilled = coax__make_room(coax__cx, ");
    if (site->result_is_spilled_size)
        write_format(w, site->token,
                     "sizeof %s >= sizeof(int) ? (size_t)%s : ", site->result->spelling,
                     site->result->spelling);
    write_generated(w, site->token, "coax__spilled_size(coax__cx), sizeof *coax__frame);\n");
}

static const char *suspended_result(const struct function *function, const struct site *site,
                                    unsigned doors) {
    if (!function->symbol->returns_spilled_size || !(doors & DOOR_CALL))
        return placeholder_result(function);
    return site->kind == SITE_AWAIT ? " coax__spilled + sizeof *coax__frame"
                                    : " coax__spilled_size(coax__cx)";
}

static void save(struct writer *w, const struct site *site, unsigned doors) {
    const struct token *at = site->token;
    if (site->kind == SITE_YIELD || site->kind == SITE_GENERATOR) {
        save_in(w, site, "coax__generator_frame(coax__self, sizeof *coax__frame)", true);
        return; /* to its task this is an ordinary return */
    }
    if (site->kind == SITE_ENTRY) {
        save_in(w, site, "coax__bounce(coax__cx, &coax__here)", false);
    } else if (site->kind == SITE_OFFLOAD) {
        save_in(w, site, "coax__offload_frame(coax__cx, &coax__here)", false);
        write_generated(w, at, "coax__offload(coax__cx, (void *)coax__frame);\n");
    } else if (site->kind == SITE_HOMECOMING) {
        save_in(w, site, "coax__homecoming_frame(coax__cx, &coax__here)", false);
    } else if (site->kind == SITE_SPAWN || doors == (DOOR_CALL | DOOR_RESUME)) {
        save_in(w, site, "coax__save(coax__cx, &coax__here)", false);
    } else if (doors == DOOR_CALL) {
        write_spilled_size(w, site);
        save_in(w, site, "coax__spill_at(coax__cx, coax__spilled, sizeof *coax__frame)", true);
    } else {
        /* A loop that stops where it stopped before updates its frame where it lies. */
        write_format(w, at,
                     "if (coax__state == %u) coax__frame = (void *)(coax__note->rest = "
                     "coax__saved);\n"
                     "else (coax__frame = coax__spill(coax__cx, sizeof *coax__frame))->coax__site "
                     "= &coax__here;\n",
                     site->state);
        save_variables(w, site);
    }
    if (doors == DOOR_RESUME) write_generated(w, at, "coax__note->has_suspended = 1;\n");
}

/* Not on the await's line, or a breakpoint there might be set on the way back in alone. */
static void restore(struct writer *w, const struct token *at, const struct site *site,
                    unsigned doors) {
    write_format(w, at, "coax__resume_%u:\ncoax__frame = (void *)coax__saved;\n", site->state);
    if (doors == DOOR_RESUME)
        write_format(w, at,
                     "coax__state = %u;\ncoax__note->rest = coax__saved + sizeof *coax__frame;\n",
                     site->state);
    for (size_t i = 0; i < site->saved.count; i++) {
        const char *name = site->saved.items[i]->spelling;
        if (is_assigned(site->saved.items[i]))
            write_format(w, at, "%s = coax__frame->%s;\n", name, name);
        else
            write_format(
                w, at,
                "__builtin_memcpy((void *)&%s, (const void *)&coax__frame->%s, sizeof %s);\n", name,
                name, name);
    }
    if (!site->result) return;
    const char *name = site->result->spelling;
    write_format(w, at,
                 "__builtin_memcpy(&%s, sizeof %s > sizeof(coax__word) ? coax__cx->scratch : (char "
                 "*)&%s, sizeof %s);\n",
                 name, name, doors == DOOR_RESUME ? "coax__note->value" : "coax__cx->delivered",
                 name);
}

static void enter_for_child(struct writer *w, const struct site *site, unsigned doors) {
    const char *child = site->result->spelling;
    write_format(w, site->token, "coax__resume_%u:\n%s = (void *)coax__saved;\n", site->state,
                 child);
    if (doors == DOOR_RESUME)
        write_format(
            w, site->token,
            "coax__note->rest = coax__saved + sizeof *%s;\ncoax__note->has_suspended = 1;\n",
            child);
}

static void state_facts(struct writer *w, const struct function *function,
                        const struct site *site) {
    static const char *const kinds[] = {
        [SITE_AWAIT] = "join",      [SITE_SPAWN] = "join",         [SITE_ENTRY] = "entry",
        [SITE_OFFLOAD] = "offload", [SITE_HOMECOMING] = "offload", [SITE_YIELD] = "yield",
        [SITE_GENERATOR] = "entry"};
    const struct token *at = site->token;
    write_generated(w, at,
                    fact_text(w->unit, function, at, site->callee ? "await" : kinds[site->kind],
                              site->callee ? site->callee : "", "sizeof *coax__frame", NULL));
    for (size_t i = 0; i < site->saved.count; i++) {
        const struct symbol *symbol = site->saved.items[i];
        const char *kind = symbol->storage == STORAGE_STABLE ? "pointer" : "variable";
        const char *name = symbol->name ? symbol->name->text : "";
        write_generated(w, at,
                        fact_text(w->unit, function, at, kind, name, NULL, symbol->spelling));
    }
}

void emit_site(struct writer *w, const struct function *function, const struct site *site,
               unsigned doors) {
    if (site->kind == SITE_CHILD) {
        if (doors & DOOR_RESUME) enter_for_child(w, site, doors);
        return;
    }
    declare_frame(w, function, site);
    if (w->unit->options->states_facts) state_facts(w, function, site);
    save(w, site, doors);
    write_format(w, site->token, "return%s;\n", suspended_result(function, site, doors));
    if (doors & DOOR_RESUME) restore(w, function->name, site, doors);
    write_generated(w, function->name, "}\n");
}
