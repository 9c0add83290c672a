#include "clients/sql/placeholders.h"

#include "clients/sql/driver.h"

#include <errno.h>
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

/* Of a space or a comment, or 0. MySQL runs a comment that begins with ! or M!. */
static size_t size_of_blank(const char *text, bool is_mysql) {
    if ((unsigned char)*text <= ' ') return 1;
    bool has_dashes = text[0] == '-' && text[1] == '-';
    if (is_mysql ? *text == '#' || (has_dashes && (unsigned char)text[2] <= ' ') : has_dashes)
        return size_through(text, 1, "\n");
    if (text[0] != '/' || text[1] != '*') return 0;
    if (is_mysql && (text[2] == '!' || !strncmp(text + 2, "M!", 2))) return 0;
    return size_through(text, 2, "*/");
}

/* A doubled quote reads as two tokens, which comes to the same. */
static size_t size_of_token(const char *text, enum sql_syntax syntax) {
    if (*text == '[' && syntax == SQL_AS_SQLITE) return size_through(text, 1, "]");
    size_t size = 1;
    if (is_in_word(*text))
        while (is_in_word(text[size])) size++;
    if (*text != '\'' && *text != '"' && *text != '`') return size;
    for (; text[size] && text[size] != *text; size++)
        if (text[size] == '\\' && text[size + 1] && syntax == SQL_AS_MYSQL && *text != '`') size++;
    return size + (text[size] != '\0');
}

static bool is_verb_that_changes_rows(const char *word, size_t size) {
    static const char *const verbs[] = {"insert", "update", "delete", "replace"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (size == strlen(verbs[i]) && !strncasecmp(word, verbs[i], size)) return true;
    return false;
}

size_t coax__sql_most_placeholders(const char *text) {
    size_t dollars = 0;
    for (; *text; text++) dollars += *text == '$';
    return dollars;
}

static int refuse_foreign(coax_sql_error *error) {
    return coax__sql_fail(error, -EINVAL, "42601", "placeholders are $1, $2..., not ? or $0");
}

int coax__sql_rewrite(char *text, enum sql_syntax syntax, struct placeholders *found,
                      size_t *numbers, coax_sql_error *error) {
    *found = (struct placeholders){0};
    char previous = '\0'; /* the first character of the last token */
    for (size_t size; *text; text += size) {
        if ((size = size_of_blank(text, syntax != SQL_AS_SQLITE))) continue;
        size = size_of_token(text, syntax);
        if (!previous) found->changes_rows = is_verb_that_changes_rows(text, size);
        found->has_more |= previous == ';' && *text != ';';
        if (*text == '?') return refuse_foreign(error);
        bool is_qualified = previous == '.' && text[-1] == '.';
        previous = *text;
        if (*text != '$' || size == 1 || is_qualified || strspn(text + 1, "0123456789") != size - 1)
            continue;
        size_t number = strtoul(text + 1, NULL, 10);
        if (!number) return refuse_foreign(error);
        if (number > found->highest) found->highest = number;
        if (numbers) numbers[found->count] = number;
        found->count++;
        memset(text, ' ', size);
        *text = '?';
    }
    return 0;
}

int coax__sql_check_count(const struct placeholders *found, size_t count, coax_sql_error *error) {
    if (found->highest == count) return 0;
    return coax__sql_fail(error, -EINVAL, "07001", "the statement takes %zu values, not %zu",
                          found->highest, count);
}
