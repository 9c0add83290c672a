#include "clients/sql/tokens.h"

#include <stdbool.h>
#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_in_tag(char c) {
    return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c & 0x80;
}

/* With the at sign, so that @$1 stays the name of a variable. */
static bool is_in_word(char c) { return is_in_tag(c) || c == '$' || c == '@'; }

static bool starts(const char *text, const char pair[2]) {
    return text[0] == pair[0] && text[1] == pair[1];
}

static size_t size_of_block_comment(const char *text, bool nests) {
    size_t size = 2;
    for (size_t depth = 1; depth && text[size];) {
        bool opens = nests && starts(text + size, "/*"), closes = starts(text + size, "*/");
        depth = depth + opens - closes;
        size += opens || closes ? 2 : 1;
    }
    return size;
}

/* Or 0. MySQL runs a comment that begins with ! or M!. */
static size_t size_of_comment(const char *text, enum sql_syntax syntax) {
    bool is_mysql = syntax >= SQL_AS_MYSQL, has_dashes = starts(text, "--");
    if (is_mysql ? *text == '#' || (has_dashes && (unsigned char)text[2] <= ' ') : has_dashes)
        return strcspn(text, syntax == SQL_AS_POSTGRES ? "\r\n" : "\n");
    if (!starts(text, "/*") || (is_mysql && (text[2] == '!' || starts(text + 2, "M!")))) return 0;
    return size_of_block_comment(text, syntax == SQL_AS_POSTGRES);
}

size_t coax__sql_size_of_blank(const char *text, enum sql_syntax syntax) {
    size_t size = 0;
    for (size_t step = 1; step && text[size]; size += step)
        step = (unsigned char)text[size] <= ' ' ? 1 : size_of_comment(text + size, syntax);
    return size;
}

static size_t size_of_quoted(const char *text, char closer, bool has_escapes) {
    for (size_t size = 1;; size++) {
        if (!text[size]) return size;
        bool is_doubled = text[size] == closer && text[size + 1] == closer && closer != ']';
        if (is_doubled || (has_escapes && text[size] == '\\' && text[size + 1])) size++;
        else if (text[size] == closer) return size + 1;
    }
}

/* Of $tag$...$tag$, or 0. */
static size_t size_of_dollar_quoted(const char *text) {
    size_t tag_size = 1;
    while (is_in_tag(text[tag_size])) tag_size++;
    if (is_digit(text[1]) || text[tag_size++] != '$') return 0;
    const char *end = text + tag_size;
    while ((end = strchr(end, '$')) && strncmp(end, text, tag_size) != 0) end++;
    return end ? (size_t)(end - text) + tag_size : strlen(text);
}

size_t coax__sql_size_of_token(const char *text, enum sql_syntax syntax) {
    if (*text == '\'' || *text == '"') return size_of_quoted(text, *text, syntax == SQL_AS_MYSQL);
    if (*text == '`' && syntax != SQL_AS_POSTGRES) return size_of_quoted(text, '`', false);
    if (*text == '[' && syntax == SQL_AS_SQLITE) return size_of_quoted(text, ']', false);
    if (syntax == SQL_AS_POSTGRES && (starts(text, "E'") || starts(text, "e'")))
        return 1 + size_of_quoted(text + 1, '\'', true);
    size_t size = syntax == SQL_AS_POSTGRES && *text == '$' ? size_of_dollar_quoted(text) : 0;
    if (size) return size;
    while (is_in_word(text[size])) size++;
    return size ? size : 1;
}
