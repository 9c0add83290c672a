#include "clients/mysql/placeholders.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* With the at sign, so that @$1 stays the name of a variable. */
static bool is_in_word(char c) {
    return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$' ||
           c == '@' || c & 0x80;
}

static size_t size_through(const char *text, size_t from, const char *end) {
    const char *found = strstr(text + from, end);
    return found ? (size_t)(found - text) + strlen(end) : strlen(text);
}

/* Of a space or a comment, or 0. The server runs a comment that begins with ! or M!. */
static size_t size_of_blank(const char *text) {
    if ((unsigned char)*text <= ' ') return 1;
    if (*text == '#' || (!strncmp(text, "--", 2) && (unsigned char)text[2] <= ' '))
        return size_through(text, 1, "\n");
    if (strncmp(text, "/*", 2) != 0 || text[2] == '!' || !strncmp(text + 2, "M!", 2)) return 0;
    return size_through(text, 2, "*/");
}

/* A doubled quote reads as two tokens, which comes to the same. */
static size_t size_of_token(const char *text, bool has_backslash_escapes) {
    size_t size = 1;
    if (is_in_word(*text))
        while (is_in_word(text[size])) size++;
    if (*text != '\'' && *text != '"' && *text != '`') return size;
    for (; text[size] && text[size] != *text; size++)
        if (text[size] == '\\' && text[size + 1] && has_backslash_escapes && *text != '`') size++;
    return size + (text[size] != '\0');
}

static bool is_verb_that_changes_rows(const char *word, size_t size) {
    static const char *const verbs[] = {"insert", "update", "delete", "replace"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (size == strlen(verbs[i]) && !strncasecmp(word, verbs[i], size)) return true;
    return false;
}

struct placeholders coax__mysql_rewrite(char *text, bool has_backslash_escapes, size_t *numbers) {
    struct placeholders found = {0};
    char previous = '\0'; /* the first character of the last token */
    for (size_t size; *text; text += size) {
        if ((size = size_of_blank(text))) continue;
        size = size_of_token(text, has_backslash_escapes);
        if (!previous) found.changes_rows = is_verb_that_changes_rows(text, size);
        found.has_more |= previous == ';' && *text != ';';
        found.has_foreign |= *text == '?';
        bool is_qualified = previous == '.' && text[-1] == '.';
        previous = *text;
        if (*text != '$' || size == 1 || is_qualified || strspn(text + 1, "0123456789") != size - 1)
            continue;
        size_t number = strtoul(text + 1, NULL, 10);
        found.has_foreign |= !number;
        if (number > found.highest) found.highest = number;
        if (numbers) numbers[found.count] = number;
        found.count++;
        memset(text, ' ', size);
        *text = '?';
    }
    return found;
}
