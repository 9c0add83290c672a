/* Prints the translation: the input as it is, but for edited tokens and lowered functions. */
#include "translator/writer.h"

#include <string.h>

static const char *edited_text(const struct token *token) {
    if (token->replacement) return token->replacement;
    return token->symbol && token->symbol->spelling != token->name->text ? token->symbol->spelling
                                                                         : NULL;
}

/* Copies from `copied` up to the token `end`, going by the tokens from `token` on. */
static void copy_between(struct writer *w, const char *copied, const struct token *token,
                         const struct token *end) {
    for (; token < end; token++) {
        const char *text = edited_text(token);
        if (!text) continue;
        write_raw(w, copied, (size_t)(token->text - copied));
        write_raw(w, text, strlen(text));
        copied = token->text + token->length;
    }
    write_raw(w, copied, (size_t)(end->text - copied));
}

void emit_unit(struct unit *unit, FILE *out) {
    struct writer w = {
        .unit = unit, .out = out, .for_reading = unit->options->for_reading, .at_line_start = true};
    const char *copied = unit->text;
    const struct token *next = unit->tokens;
    for (size_t i = 0; i < unit->functions.count; i++) {
        struct function *function = unit->functions.items[i];
        if (!function->lowered) continue;
        const struct token *last = function->body->last;
        copy_between(&w, copied, next, function->first);
        emit_function(&w, function);
        write_position(&w, last);
        copied = last->text + last->length;
        next = last + 1;
    }
    const struct token *end = next;
    while (end->kind != TOKEN_END) end++;
    copy_between(&w, copied, next, end);
}
