/* Preprocessing loses columns, so a token is looked up again in its line of the original file. */
#include "translator/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ERRORS_SHOWN_MAX = 50 };

struct place {
    const char *line; /* NULL if the source cannot be read */
    size_t line_length, offset, token_length;
};

const char *spelling_of(struct unit *unit, const struct token *token) {
    if (is_coax_keyword(token))
        return arena_format(&unit->arena, "co_%s", token->name->text + strlen("coax__kw_"));
    /* The function behind one of coax's macros differs from it only in an underscore. */
    if (token->name && starts_with(token->name->text, "coax__"))
        return arena_format(&unit->arena, "coax_%s", token->name->text + strlen("coax__"));
    return arena_copy(&unit->arena, token->text, token->length);
}

static const char *unquote(struct unit *unit, const char *quoted) {
    char *name = arena_allocate(&unit->arena, strlen(quoted) + 1);
    char *to = name;
    for (const char *from = quoted + 1; *from && *from != '"'; to++) {
        bool is_escape = *from == '\\' && from[1];
        from += is_escape;
        if (!is_escape || !isdigit((unsigned char)*from)) *to = *from++;
        else
            for (int digits = 0; digits < 3 && isdigit((unsigned char)*from); digits++)
                *to = (char)(*to * 8 + *from++ - '0');
    }
    return name;
}

static const char *read_source(struct unit *unit, const char *name) {
    const char *path = strcmp(name, "<stdin>") == 0 ? unit->options->stdin_path : name;
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file) return "";
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    if (size < 0 || size > INT32_MAX || fseek(file, 0, SEEK_SET) != 0) size = 0;
    char *contents = arena_allocate(&unit->arena, (size_t)size + 1);
    contents[fread(contents, 1, (size_t)size, file)] = '\0';
    (void)fclose(file);
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    return starts_with(contents, byte_order_mark) ? contents + strlen(byte_order_mark) : contents;
}

static const char *find_line(const char *contents, uint32_t number) {
    for (; contents && number > 1; number--)
        if ((contents = strchr(contents, '\n'))) contents++;
    return contents && *contents ? contents : NULL;
}

static size_t count_earlier_twins(const struct unit *unit, const struct token *token) {
    size_t count = 0;
    for (const struct token *next = token; next > unit->tokens; next--) {
        const struct token *other = next - 1;
        if (other->line != token->line || other->file != token->file) break;
        count += other->length == token->length && !memcmp(other->text, token->text, token->length);
    }
    return count;
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool stands_at(const struct place *place, size_t offset, const char *spelling) {
    const char *at = place->line + offset;
    if (!starts_with(at, spelling)) return false;
    if (!is_word_character(*spelling)) return true;
    return (!offset || !is_word_character(at[-1])) && !is_word_character(at[strlen(spelling)]);
}

/* A token that came out of a macro is not in the line, whose start then has to do. */
static struct place locate(struct unit *unit, const struct token *token, const char *file_name) {
    if (!token->file->contents) token->file->contents = read_source(unit, file_name);
    struct place place = {.line = find_line(token->file->contents, token->line), .token_length = 1};
    if (!place.line) return place;
    place.line_length = strcspn(place.line, "\r\n");
    place.offset = strspn(place.line, " \t");

    const char *spelling = spelling_of(unit, token);
    size_t twins = count_earlier_twins(unit, token);
    for (size_t offset = 0; *spelling && offset + strlen(spelling) <= place.line_length; offset++) {
        if (!stands_at(&place, offset, spelling)) continue;
        place.offset = offset;
        place.token_length = strlen(spelling);
        if (!twins--) break;
    }
    return place;
}

static bool continues_character(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

static size_t column_of(const struct place *place) {
    size_t column = 1;
    for (size_t i = 0; i < place->offset; i++) column += !continues_character(place->line[i]);
    return column;
}

static void show_line(FILE *out, const struct place *place, uint32_t number) {
    (void)fprintf(out, "%5u | %.*s\n      | ", number, (int)place->line_length, place->line);
    for (size_t i = 0; i < place->offset + place->token_length; i++) {
        char c = place->line[i];
        if (continues_character(c)) continue;
        if (i < place->offset) (void)fputc(c == '\t' ? c : ' ', out);
        else (void)fputc(i == place->offset ? '^' : '~', out);
    }
    (void)fputc('\n', out);
}

static bool count_and_admit(struct unit *unit, enum severity severity) {
    if (severity == SEVERITY_NOTE) return !unit->is_muted;
    unit->error_count += severity != SEVERITY_WARNING;
    unit->has_bad_c |= severity == SEVERITY_BAD_C;
    unit->is_muted = unit->error_count > ERRORS_SHOWN_MAX;
    return !unit->is_muted;
}

void report(struct unit *unit, enum severity severity, const struct token *at, const char *format,
            ...) {
    if (severity == SEVERITY_WARNING && unit->options->no_warnings) {
        unit->is_muted = true;
        return;
    }
    if (severity == SEVERITY_WARNING && unit->options->warnings_are_errors)
        severity = SEVERITY_ERROR;
    if (!count_and_admit(unit, severity)) return;

    if (at->kind == TOKEN_END && at > unit->tokens) at--;
    struct message message = {
        .severity = severity, .at = at, .sorted_at = at, .index = unit->messages.count};
    if (severity == SEVERITY_NOTE)
        message.sorted_at = unit->messages.items[message.index - 1].sorted_at;
    va_list arguments;
    va_start(arguments, format);
    message.text = arena_vformat(&unit->arena, format, arguments);
    va_end(arguments);
    vector_push(&unit->arena, &unit->messages, message);
}

static int compare_messages(const void *first, const void *second) {
    const struct message *a = first;
    const struct message *b = second;
    if (a->sorted_at != b->sorted_at) return a->sorted_at < b->sorted_at ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void print_message(struct unit *unit, const struct message *message, FILE *out) {
    static const struct {
        const char *label, *color;
    } styles[] = {
        [SEVERITY_ERROR] = {"error", "\33[1;31m"},
        [SEVERITY_BAD_C] = {"error", "\33[1;31m"},
        [SEVERITY_WARNING] = {"warning", "\33[1;35m"},
        [SEVERITY_NOTE] = {"note", "\33[1;36m"},
    };
    const struct token *at = message->at;
    bool has_color = unit->options->color;
    const char *file_name = unquote(unit, at->file->quoted_name);
    struct place place = locate(unit, at, file_name);
    (void)fprintf(out, "%s:%u:%zu: %s%s:%s %s\n", file_name, at->line, column_of(&place),
                  has_color ? styles[message->severity].color : "", styles[message->severity].label,
                  has_color ? "\33[0m" : "", message->text);
    if (place.line) show_line(out, &place, at->line);
}

void print_messages(struct unit *unit, FILE *out) {
    if (!unit->messages.count) return;
    qsort(unit->messages.items, unit->messages.count, sizeof *unit->messages.items,
          compare_messages);
    for (size_t i = 0; i < unit->messages.count; i++)
        print_message(unit, &unit->messages.items[i], out);
}
