/* Fills in a suspension point. The frame's type is declared on the spot, where every local type is
 * in scope, and the way back in stands right after the way out:
 *
 *     if (coax__suspending(coax__cx)) {
 *         struct { const coax__site *coax__site; __typeof__(n) n; } *coax__frame;
 *         coax__frame = coax__save(...);
 *         coax__frame->n = n;
 *         return 0;
 *     coax__resume_1:
 *         coax__frame = coax__restore(...);
 *         n = coax__frame->n;
 *     } */
#include "translator/writer.h"

/* Others are copied as bytes: they may have const members, or be atomic, or be a bool that has no
 * value yet, which a sanitizer would object to reading. */
static bool is_assigned(const struct symbol *symbol) {
    if (symbol->storage == STORAGE_STABLE || symbol->storage == STORAGE_SLOT) return true;
    const struct type *type = symbol->type;
    return symbol->is_in_register ||
           (is_scalar(type) && type->kind != TYPE_BOOL && !type->is_atomic);
}

static void declare_frame(struct writer *w, const struct function *function,
                          const struct site *site) {
    const struct token *at = site->token;
    write_generated(w, at,
                    "{\nstruct __attribute__((__packed__, __aligned__(8), __may_alias__)) {\n"
                    "const coax__site *coax__site;\n");
    for (size_t i = 0; i < site->saved.count; i++) {
        const char *name = site->saved.items[i]->spelling;
        if (is_assigned(site->saved.items[i]))
            write_format(w, at, "__typeof__(%s) %s;\n", name, name);
        else write_format(w, at, "char %s[sizeof %s];\n", name, name);
    }
    const char *name = function->name->name->text;
    const char *resume =
        is_async(function) ? arena_format(&w->unit->arena, "%s__coax_resume", name) : "0";
    write_format(w, at,
                 "} *coax__frame;\n"
                 "static const coax__site coax__here = {%s, &%s__coax_function, %u, %u, sizeof "
                 "*coax__frame};\n",
                 resume, name, at->line, site->state);
}

static void find_room(struct writer *w, const struct site *site, unsigned doors) {
    const struct token *at = site->token;
    if (site->kind == SITE_ENTRY)
        write_generated(w, at, "coax__frame = coax__bounce(coax__cx, sizeof *coax__frame);\n");
    else if (site->kind == SITE_YIELD || site->kind == SITE_GENERATOR)
        write_format(
            w, at, "coax__frame = coax__save_generator(coax__self, %s, %u, sizeof *coax__frame);\n",
            doors & DOOR_RESUME ? "coax__resumed" : "0", site->state);
    else if (site->kind == SITE_AWAIT && (doors & DOOR_RESUME))
        write_format(
            w, at, "coax__frame = coax__save(coax__cx, coax__resumed, %u, sizeof *coax__frame);\n",
            site->state);
    else write_generated(w, at, "coax__frame = coax__spill(coax__cx, sizeof *coax__frame);\n");
}

static void save(struct writer *w, const struct site *site) {
    const struct token *at = site->token;
    write_generated(w, at, "coax__frame->coax__site = &coax__here;\n");
    for (size_t i = 0; i < site->saved.count; i++) {
        const char *name = site->saved.items[i]->spelling;
        if (is_assigned(site->saved.items[i]))
            write_format(w, at, "coax__frame->%s = %s;\n", name, name);
        else
            write_format(w, at,
                         "__builtin_memcpy(coax__frame->%s, (const void *)&%s, sizeof %s);\n", name,
                         name, name);
    }
}

static void restore(struct writer *w, const struct site *site) {
    const struct token *at = site->token;
    write_format(
        w, at,
        "coax__resume_%u:\ncoax__frame = coax__restore(coax__resumed, sizeof *coax__frame);\n",
        site->state);
    for (size_t i = 0; i < site->saved.count; i++) {
        const char *name = site->saved.items[i]->spelling;
        if (is_assigned(site->saved.items[i]))
            write_format(w, at, "%s = coax__frame->%s;\n", name, name);
        else
            write_format(w, at, "__builtin_memcpy((void *)&%s, coax__frame->%s, sizeof %s);\n",
                         name, name, name);
    }
    if (site->result)
        write_format(w, at,
                     "coax__unpack(coax__cx, coax__resumed->value, (void *)&%s, sizeof %s);\n",
                     site->result->spelling, site->result->spelling);
}

void emit_site(struct writer *w, const struct function *function, const struct site *site,
               unsigned doors) {
    declare_frame(w, function, site);
    find_room(w, site, doors);
    save(w, site);
    write_format(w, site->token, "return%s;\n", placeholder_result(function));
    if (doors & DOOR_RESUME) restore(w, site);
    write_generated(w, site->token, "}\n");
}
