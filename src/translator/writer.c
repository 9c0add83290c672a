#include "translator/writer.h"

#include <string.h>

enum { NEWLINES_MAX = 8, INDENT = 4, DEPTH_SHOWN_MAX = 20 };

static void put(struct writer *w, const char *text, size_t length) {
    if (!length) return;
    (void)fwrite(text, 1, length, w->out);
    w->last_character = text[length - 1];
    w->at_line_start = w->last_character == '\n';
}

static void end_line(struct writer *w) {
    if (!w->at_line_start) put(w, "\n", 1);
}

static bool is_linemarker(const char *line) { return line[0] == '#' && line[1] == ' '; }

void write_raw(struct writer *w, const char *text, size_t length) {
    w->file = NULL;
    if (!w->for_reading) {
        put(w, text, length);
        return;
    }
    for (const char *end = text + length; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t size = (size_t)((newline ? newline + 1 : end) - text);
        bool is_blank = newline && strspn(text, " \n") >= size;
        if (!w->at_line_start || !(is_blank || is_linemarker(text))) put(w, text, size);
        text += size;
    }
}

static void move_to(struct writer *w, const struct token *token, bool is_muted) {
    is_muted |= w->mutes_everything;
    if (w->file == token->file && w->is_muted == is_muted &&
        token->line - w->line <= NEWLINES_MAX) {
        for (; w->line < token->line; w->line++) put(w, "\n", 1);
        return;
    }
    end_line(w);
    (void)fprintf(w->out, "# %u %s%s\n", token->line, token->file->quoted_name,
                  is_muted ? " 3" : "");
    w->file = token->file;
    w->line = token->line;
    w->is_muted = is_muted;
}

void write_position(struct writer *w, const struct token *token) {
    if (w->for_reading) end_line(w);
    else move_to(w, token, token->in_system_header);
}

static void indent(struct writer *w) {
    unsigned depth = w->depth < DEPTH_SHOWN_MAX ? w->depth : DEPTH_SHOWN_MAX;
    if (w->at_line_start) (void)fprintf(w->out, "%*s", (int)depth * INDENT, "");
}

void write_directives(struct writer *w, struct token *token) {
    if (!token->directives || token->directives_printed) return;
    token->directives_printed = true;
    if (!w->for_reading) move_to(w, token, token->in_system_header);
    end_line(w);
    write_raw(w, token->directives, strlen(token->directives));
}

static bool needs_space(const struct writer *w, const struct token *token) {
    if (w->at_line_start || w->last_character == ' ') return false;
    if (w->last_token == token - 1) return token->follows_space;
    return w->last_character != '(' && !is_closing(token) && token->kind != TOKEN_SEMICOLON &&
           token->kind != TOKEN_COMMA;
}

static void lay_out_token(struct writer *w, const struct token *token) {
    const struct token *last = w->last_token;
    if (token->kind == TOKEN_CLOSE_BRACE && w->depth) w->depth--;
    if (last && last->line < token->line) end_line(w);
    indent(w);
    if (token->kind == TOKEN_OPEN_BRACE) w->depth++;
}

void write_token(struct writer *w, struct token *token, const char *text) {
    write_directives(w, token);
    if (!text) text = token->replacement;
    if (text && !*text) return;
    if (w->for_reading) lay_out_token(w, token);
    else move_to(w, token, token->in_system_header);
    if (needs_space(w, token) || (text && !w->for_reading)) put(w, " ", 1);
    put(w, text ? text : token->text, text ? strlen(text) : token->length);
    if (!text && memchr(token->text, '\n', token->length)) w->file = NULL; /* a raw string */
    w->last_token = token;
}

static void lay_out_generated(struct writer *w, const char *text) {
    const struct token *last = w->last_token;
    if (last && (last->kind == TOKEN_SEMICOLON || last->kind == TOKEN_OPEN_BRACE ||
                 (last->kind == TOKEN_CLOSE_BRACE && *text != ';' && *text != ')')))
        end_line(w);
    for (; *text; text++) {
        if (*text == '\n') {
            end_line(w);
            continue;
        }
        if (*text == '}' && w->depth) w->depth--;
        indent(w);
        put(w, text, 1);
        if (*text == '{') w->depth++;
    }
}

void write_generated(struct writer *w, const struct token *at, const char *text) {
    bool joins_names = w->last_token && w->last_token->name && !strchr(" ;)(\n", *text);
    if (w->for_reading) {
        if (joins_names) put(w, " ", 1);
        lay_out_generated(w, text);
    } else if (strcmp(text, "\n") == 0) {
        return;
    } else {
        move_to(w, w->pinned ? w->pinned : at, true);
        if (w->last_token) put(w, " ", 1);
        for (size_t length; *text; text += length + (text[length] == '\n')) {
            length = strcspn(text, "\n");
            put(w, text, length);
            if (text[length]) put(w, " ", 1);
        }
    }
    w->last_token = NULL;
}
