/* Prints a lowered function, and the small functions through which it is resumed.
 *
 * To resume a function is to call it again, with dummy arguments and its frame in the context. So
 * there is one body, under the user's name, and each suspension is one call into the runtime.
 *
 * In a small function that overhead would be most of the work, so when optimizing it is tuned
 * instead: it saves its frames inline, and gets a second copy that is only ever resumed. The
 * compiler strips each copy down to its own job. */
#include "translator/writer.h"

static const char *name_of(const struct function *function) { return function->name->name->text; }

static bool needs_resumed_copy(const struct function *function) {
    const struct lowered *lowered = function->lowered;
    return function->is_tuned && lowered->sites.count &&
           lowered->sites.items[lowered->sites.count - 1]->kind != SITE_ENTRY;
}

static void copy_header_tokens(struct writer *w, struct token *first, const struct token *last) {
    for (struct token *token = first; token <= last; token++) {
        const char *text =
            token->symbol && !token->replacement ? declared_spelling(token->symbol) : NULL;
        /* A resumption would evaluate it with dummy arguments. This one is still not constant. */
        if (token->is_erased_bound) text = token[-1].is_erased_bound ? "" : "((void)0, 1)";
        write_token(w, token, text);
    }
}

static const char *text_of(struct writer *w, const struct token *token) {
    return token->replacement ? token->replacement
                              : arena_copy(&w->unit->arena, token->text, token->length);
}

/* Valid for the parameter, though never used. `pointer` is the text of a good pointer; inside the
 * function it is NULL, and since the call is not evaluated there, parameters can stand for
 * themselves. */
static void write_dummy(struct writer *w, const struct token *at, const struct parameter *parameter,
                        const char *pointer) {
    if (parameter->type->kind == TYPE_POINTER) {
        write_format(w, at, "(void *)%s", pointer ? pointer : "8");
    } else if (is_scalar(parameter->type)) {
        write_generated(w, at, "0");
    } else if (!pointer && parameter->symbol) {
        write_generated(w, at, declared_spelling(parameter->symbol));
    } else {
        write_generated(w, at, "(");
        for (struct token *token = skip_attributes(parameter->first); token <= parameter->last;
             token = skip_attributes(token + 1))
            if (token->kind != TOKEN_REGISTER &&
                !(parameter->symbol && token == parameter->symbol->token))
                write_format(w, at, "%s ", text_of(w, token));
        write_generated(w, at, parameter->type->kind == TYPE_RECORD ? "){}" : "){0}");
    }
}

/* Writes "callee(dummies, hidden)". */
static void write_dummy_call(struct writer *w, const struct function *function, const char *callee,
                             const char *pointer, const char *hidden) {
    const struct signature *signature = function->signature;
    const struct token *at = function->name;
    write_format(w, at, "%s(", callee);
    for (size_t i = 0; i < signature->parameters.count; i++) {
        const struct parameter *parameter = &signature->parameters.items[i];
        if (i) write_generated(w, at, ", ");
        if (signature->is_old_style) write_generated(w, at, parameter->symbol->spelling);
        else write_dummy(w, at, parameter, pointer);
    }
    write_format(w, at, "%s%s)", signature->parameters.count && *hidden ? ", " : "", hidden);
}

static void write_result_type(struct writer *w, const struct function *function,
                              const char *pointer) {
    const char *hidden = is_generator(function) ? "0, 0" : is_async(function) ? "0" : "";
    write_generated(w, function->name, "__typeof__(");
    write_dummy_call(w, function, function->symbol->spelling, pointer, hidden);
    write_generated(w, function->name, ")");
}

static void write_pieces(struct writer *w, const struct function *function,
                         const struct piece *pieces, size_t count, unsigned doors) {
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->only_if && !*piece->only_if) continue;
        switch (piece->kind) {
        case PIECE_TOKEN: write_token(w, piece->token, piece->text); break;
        case PIECE_DIRECTIVES: write_directives(w, piece->token); break;
        case PIECE_GENERATED: write_generated(w, piece->token, piece->text); break;
        case PIECE_SITE: emit_site(w, function, piece->site, doors); break;
        }
    }
}

static void write_dispatch(struct writer *w, const struct function *function, unsigned doors) {
    const struct token *at = function->name;
    size_t count = function->lowered->sites.count;
    if (doors & DOOR_CALL)
        write_generated(w, at,
                        "char *const coax__saved = coax__cx->resuming;\n"
                        "if (__builtin_expect(!!coax__saved, 0)) {\ncoax__cx->resuming = 0;\n");
    else write_generated(w, at, "unsigned coax__state;\n");
    /* A function is resumed at its entry once at most, so with two sites the other is the likely
     * one. */
    write_format(w, at, count == 2 ? "switch (__builtin_expect(%s, 1)) {\n" : "switch (%s) {\n",
                 "(*(coax__frame_header *)(void *)coax__saved)->state");
    for (size_t state = 0; state < count; state++)
        write_format(w, at, "case %zu: goto coax__resume_%zu;\n", state, state);
    /* clang drops the debug information of a variable whose declaration it finds unreachable before
     * it has put variables in registers. This it finds only afterwards. */
    write_generated(w, at,
                    doors & DOOR_CALL ? "default: __builtin_unreachable();\n}\n"
                                      : "default: coax__state = 0;\n"
                                        "if (!coax__state) __builtin_unreachable();\n}\n");
    if (doors & DOOR_CALL) write_generated(w, at, "}\n");
}

static void write_body(struct writer *w, const struct function *function, unsigned doors) {
    const struct lowered *lowered = function->lowered;
    for (struct token *token = function->body->first; token <= function->body->last; token++)
        token->directives_printed = false;
    write_generated(w, function->body->first, " {\n");
    if (function->result->kind != TYPE_VOID) {
        write_generated(w, function->name, "typedef ");
        write_result_type(w, function, NULL);
        write_generated(w, function->name, " coax__result __attribute__((__unused__));\n");
    }
    if (lowered->declarations.count)
        write_pieces(w, function, lowered->declarations.items, lowered->declarations.count, doors);
    if (doors & DOOR_RESUME) write_dispatch(w, function, doors);
    write_pieces(w, function, lowered->body.items, lowered->body.count, doors);
    write_generated(w, function->body->last, "\n");
    write_token(w, function->body->last, NULL);
}

static void write_resumed_copy(struct writer *w, const struct function *function) {
    const struct signature *signature = function->signature;
    const struct token *at = function->name;
    w->mutes_everything = true;
    write_generated(w, at, "\nstatic __inline__ __attribute__((__always_inline__)) ");
    write_result_type(w, function, "8");
    write_format(w, at, " %s__coax_resumed(", name_of(function));
    if (signature->parameters.count) {
        copy_header_tokens(w, signature->open_paren + 1, signature->close_paren - 1);
        write_generated(w, at, ", ");
    }
    write_format(
        w, at,
        "%scoax__context *coax__cx, char *const coax__saved, coax__resumption *const coax__note)",
        is_generator(function) ? "coax__generator *coax__self, " : "");
    write_body(w, function, DOOR_RESUME);
    w->mutes_everything = false;
}

/* Writes the statements that run the function on from coax__frame. */
static void write_resuming_call(struct writer *w, const struct function *function,
                                const char *assignment, const char *self) {
    const struct token *at = function->name;
    struct arena *arena = &w->unit->arena;
    bool has_copy = needs_resumed_copy(function);
    if (has_copy) write_generated(w, at, "coax__resumption coax__note = {coax__value, 0, 0};\n");
    else
        write_generated(w, at,
                        "coax__cx->resuming = coax__frame;\ncoax__cx->delivered = coax__value;\n");
    write_generated(w, at, assignment);
    const char *callee = has_copy ? arena_format(arena, "%s__coax_resumed", name_of(function))
                                  : function->symbol->spelling;
    write_dummy_call(w, function, callee, "coax__frame",
                     arena_format(arena, "%scoax__cx%s", is_generator(function) ? self : "",
                                  has_copy ? ", coax__frame, &coax__note" : ""));
    write_generated(w, at, ";\n");
}

static void write_resume_function(struct writer *w, const struct function *function) {
    const struct token *at = function->name;
    bool has_value = function->result->kind != TYPE_VOID && !is_generator(function);
    const char *pack =
        has_value ? "coax__value = coax__pack(coax__cx, &coax__returned, sizeof coax__returned);\n"
                  : "";
    write_format(w, at,
                 "\nstatic __inline__ char *%s__coax_resume(coax__context *coax__cx, char "
                 "*coax__frame, coax__word coax__value) {\n",
                 name_of(function));
    /* Otherwise a crash trace can tell the frame by its function. */
    if (function->lowered->may_recur) write_generated(w, at, "coax__cx->resumed = coax__frame;\n");
    if (needs_resumed_copy(function))
        write_generated(w, at, "if (!coax__cx->strand) __builtin_unreachable();\n");
    write_resuming_call(w, function, has_value ? "__auto_type coax__returned = " : "", "0, ");
    if (!needs_resumed_copy(function)) {
        write_format(w, at, "%s%sreturn coax__carry_on(coax__cx, coax__frame, coax__value);\n}\n",
                     has_value ? "if (!coax__cx->cursor) " : "", pack);
        return;
    }
    /* Or gcc merges the load or division of a return statement into the packing, and its line is
     * missing from the trace if it faults. It does the same to an asm that uses the value once. */
    enum type_kind kind = function->result->kind;
    if (has_value && (kind == TYPE_SIGNED || kind == TYPE_UNSIGNED || kind == TYPE_POINTER))
        pack = arena_format(&w->unit->arena,
                            "if (sizeof coax__returned <= sizeof(void *)) "
                            "__asm__(\"\" : \"+r\"(coax__returned) : \"r\"(coax__returned));\n%s",
                            pack);
    /* The note can be optimized away, but coax's own functions also suspend without a site. */
    write_format(w, at,
                 "if (%s) return coax__note.rest;\n%sreturn coax__continue(coax__cx, "
                 "coax__note.rest, coax__value);\n}\n",
                 is_part_of_coax(function) ? "coax__cx->cursor" : "coax__note.has_suspended", pack);
}

static void write_step_header(struct writer *w, const struct function *function) {
    write_format(w, function->name,
                 "static __inline__ void %s__coax_step(coax__generator *coax__self%s)",
                 name_of(function), is_async(function) ? ", coax__context *coax__cx" : "");
}

static void write_step_function(struct writer *w, const struct function *function) {
    const struct token *at = function->name;
    write_generated(w, at, "\n");
    write_step_header(w, function);
    write_format(w, at,
                 " {\n%schar *coax__frame = coax__self->frame;\ncoax__word coax__value = 0;\n",
                 is_async(function) ? "" : "coax__context *coax__cx = coax__self->cx;\n");
    write_resuming_call(w, function, "", "coax__self, ");
    write_generated(w, at, "}\n");
}

static void write_main(struct writer *w, const struct function *function) {
    static const char *const arguments[] = {"", "argc, ", "argc, (void *)argv, ",
                                            "argc, (void *)argv, (void *)envp, "};
    static const char tracer[] = "coax_trace_crashes"; /* not every target declares it */
    bool has_traces = intern(w->unit, tracer, sizeof tracer - 1)->occurrences;
    size_t count = function->signature->parameters.count;
    write_format(
        w, function->name,
        "\nint main(int argc, char **argv%s) {\n"
        "static const coax__ending ending = {{coax__child_ended, &main__coax_function, %u, "
        "COAX__MAIN_ENDING, 0}, 0, sizeof(int), COAX__INT, COAX__INT, 1, 0};\n"
        "int result = 0;\n%s"
        "main__coax_body(%s&coax__capturing);\n"
        "return coax__run_main(coax__captured_task(&ending, &result), &result, argc ? argv[0] : "
        "\"coax\");\n"
        "}\n",
        count > 2 ? ", char **envp" : "", function->name->line,
        has_traces ? "coax_trace_crashes();\n" : "", arguments[count < 3 ? count : 3]);
}

static void write_forward_declarations(struct writer *w, const struct function *function) {
    const struct token *at = function->name;
    const char *name = name_of(function);
    if (function->lowered->names_itself)
        write_format(
            w, at,
            "\nstatic const char %s__coax_name[] = \"%s\";\n"
            "static const coax__function %s__coax_function = {&coax__abi_1, %s__coax_name, "
            "__builtin_FILE()};\n",
            name, name, name, name);
    if (!function->lowered->sites.count) return;
    if (is_async(function))
        write_format(w, at, "static __inline__ coax__resume_function %s__coax_resume;\n", name);
    if (!is_generator(function)) return;
    write_step_header(w, function);
    write_generated(w, at, ";\n");
}

static const struct token *somewhere_in_coax(struct unit *unit) {
    static const char word[] = "coax__carry_on";
    const struct name *name = intern(unit, word, sizeof word - 1);
    const struct token *token = unit->tokens;
    while (token->kind != TOKEN_END && token->name != name) token++;
    return token->name ? token : NULL;
}

void emit_function(struct writer *w, struct function *function) {
    bool has_sites = function->lowered->sites.count;
    bool has_copy = needs_resumed_copy(function);
    bool is_main = is_async(function) && is_one_of(name_of(function), "main");
    write_forward_declarations(w, function);
    if (is_main && function->symbol->declarations == 1)
        write_generated(w, function->name, "static ");
    function->first->directives_printed = true;
    copy_header_tokens(w, function->first, function->body->first - 1);
    write_body(w, function, has_sites && !has_copy ? DOOR_CALL | DOOR_RESUME : DOOR_CALL);

    if (has_copy) write_resumed_copy(w, function);
    /* Or coverage would count these for the line of the function's name. */
    if (w->unit->options->one_copy) w->pinned = somewhere_in_coax(w->unit);
    if (has_sites && is_async(function)) write_resume_function(w, function);
    if (is_generator(function)) write_step_function(w, function);
    if (is_main) write_main(w, function);
    w->pinned = NULL;
}
