#include "clients/sql/classify.h"

#include "clients/sql/functions.h"
#include "clients/sql/tokens.h"

#include <stdbool.h>
#include <string.h>

struct word {
    const char *start;
    size_t size;
};

struct keyword {
    struct word word;
    enum sql_kind kind;
};

#define WORD(text) ((struct word){text, sizeof(text) - 1})
#define KEYWORD(text, kind)                                                                        \
    { {text, sizeof(text) - 1}, kind }

static const struct keyword first_words[] = {
    KEYWORD("select", SQL_READ),      KEYWORD("insert", SQL_WRITE),
    KEYWORD("update", SQL_WRITE),     KEYWORD("delete", SQL_WRITE),
    KEYWORD("with", SQL_READ),        KEYWORD("values", SQL_READ),
    KEYWORD("table", SQL_READ),       KEYWORD("show", SQL_READ),
    KEYWORD("merge", SQL_WRITE),      KEYWORD("replace", SQL_WRITE),
    KEYWORD("notify", SQL_WRITE),     KEYWORD("set", SQL_SETTING),
    KEYWORD("use", SQL_SETTING),      KEYWORD("lock", SQL_SETTING),
    KEYWORD("listen", SQL_SETTING),   KEYWORD("prepare", SQL_SETTING),
    KEYWORD("declare", SQL_SETTING),  KEYWORD("attach", SQL_SETTING),
    KEYWORD("begin", SQL_CONTROL),    KEYWORD("start", SQL_CONTROL),
    KEYWORD("commit", SQL_CONTROL),   KEYWORD("end", SQL_CONTROL),
    KEYWORD("rollback", SQL_CONTROL), KEYWORD("abort", SQL_CONTROL),
    KEYWORD("release", SQL_CONTROL),  KEYWORD("savepoint", SQL_CONTROL),
    KEYWORD("create", SQL_SCHEMA),    KEYWORD("alter", SQL_SCHEMA),
    KEYWORD("drop", SQL_SCHEMA),      {{NULL, 0}, SQL_OTHER}};

/* Those that make a read or a write something more. */
static const struct keyword later_words[] = {
    KEYWORD("insert", SQL_WRITE), KEYWORD("update", SQL_WRITE), KEYWORD("delete", SQL_WRITE),
    KEYWORD("merge", SQL_WRITE),  KEYWORD("share", SQL_WRITE),  {{NULL, 0}, SQL_READ}};

/* Not the C library's, whose case rules follow the locale. */
static char lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

static bool is_letter(char c) { return c == '_' || (lower(c) >= 'a' && lower(c) <= 'z'); }

static bool matches(struct word word, struct word keyword) {
    if (word.size != keyword.size) return false;
    for (size_t i = 0; i < word.size; i++)
        if (lower(word.start[i]) != keyword.start[i]) return false;
    return true;
}

static enum sql_kind look_up(struct word word, const struct keyword *keyword) {
    while (keyword->word.start && !matches(word, keyword->word)) keyword++;
    return keyword->kind;
}

static struct word word_at(const char *text) {
    struct word word = {text, 0};
    while (is_letter(text[word.size])) word.size++;
    return word;
}

static struct word word_after(struct word word) {
    const char *text = word.start + word.size;
    while (*text && !is_letter(*text)) text++;
    return word_at(text);
}

static enum sql_syntax syntax_of(coax_sql_dialect dialect) {
    if (dialect == COAX_SQL_MYSQL) return SQL_AS_MYSQL;
    return dialect == COAX_SQL_POSTGRES ? SQL_AS_POSTGRES : SQL_AS_SQLITE;
}

static const char *skip_to_first_word(const char *text, enum sql_syntax syntax) {
    while (*(text += coax__sql_size_of_blank(text, syntax)) == '(' || *text == ';') text++;
    return text;
}

/* Unlike word_after, it passes over comments and does not look inside quotes. Empty at the end. */
static struct word token_after(struct word token, enum sql_syntax syntax) {
    const char *text = token.start + token.size;
    text += coax__sql_size_of_blank(text, syntax);
    return (struct word){text, *text ? coax__sql_size_of_token(text, syntax) : 0};
}

static bool sets_for_transaction(struct word first) {
    struct word second = word_after(first);
    if (matches(first, WORD("lock"))) return true;
    return matches(first, WORD("set")) &&
           (matches(second, WORD("local")) || matches(second, WORD("transaction")));
}

static bool calls_for_last_key(struct word word) {
    return word.start[word.size] == '(' &&
           (matches(word, WORD("lastval")) || matches(word, WORD("currval")) ||
            matches(word, WORD("last_insert_id")) || matches(word, WORD("last_insert_rowid")));
}

static bool asks_for_last_key(struct word token, enum sql_syntax syntax) {
    while ((token = token_after(token, syntax)).size)
        if (calls_for_last_key(token)) return true;
    return false;
}

static enum sql_kind scan_later_words(struct word word, enum sql_kind kind) {
    while ((word = word_after(word)).size) {
        enum sql_kind found = look_up(word, later_words);
        /* SELECT ... INTO makes a table, which may be temporary. */
        if (kind == SQL_READ && matches(word, WORD("into"))) found = SQL_OTHER;
        if (kind == SQL_READ && calls_for_last_key(word)) found = SQL_RECALL;
        if (found > kind) kind = found;
    }
    return kind;
}

/* With its schema and its quotes. */
static bool is_in_name(char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c & 0x80 || c == '.' || c == '"' || c == '`';
}

static struct word name_before(const char *text, const char *end) {
    while (end > text && (unsigned char)end[-1] <= ' ') end--;
    struct word name = {end, 0};
    for (; name.start > text && is_in_name(name.start[-1]); name.start--) name.size++;
    return name;
}

static enum sql_kind kind_of_parenthesis(const char *text, const char *parenthesis) {
    struct word name = name_before(text, parenthesis);
    /* A comment may hide the name. */
    if (!name.size)
        return name.start - text >= 2 && !memcmp(name.start - 2, "*/", 2) ? SQL_OTHER : SQL_READ;
    struct word before = name_before(text, name.start);
    bool names_table = matches(before, WORD("into")) || matches(before, WORD("as")) ||
                       matches(before, WORD("with")) || matches(before, WORD("recursive"));
    if (names_table) return SQL_READ;
    char lowered[SQL_FUNCTION_NAME_MAX + 1] = "";
    if (name.size > SQL_FUNCTION_NAME_MAX) return SQL_OTHER;
    for (size_t i = 0; i < name.size; i++) lowered[i] = lower(name.start[i]);
    return coax__sql_kind_of_function(lowered);
}

static enum sql_kind scan_calls(const char *text, enum sql_kind kind) {
    for (const char *at = text; (at = strchr(at, '(')); at++) {
        enum sql_kind found = kind_of_parenthesis(text, at);
        if (found > kind) kind = found;
    }
    return kind;
}

enum sql_kind coax__sql_classify(const char *text, coax_sql_dialect dialect) {
    enum sql_syntax syntax = syntax_of(dialect);
    text = skip_to_first_word(text, syntax);
    if (!*text) return SQL_EMPTY;
    struct word first = word_at(text);
    enum sql_kind kind = look_up(first, first_words);
    if (kind == SQL_SETTING && dialect == COAX_SQL_POSTGRES && sets_for_transaction(first))
        return SQL_LOCAL_SETTING;
    if (kind > SQL_WRITE) return kind;
    if (dialect == COAX_SQL_MYSQL && strchr(text, '@')) return SQL_OTHER; /* a user variable */
    kind = scan_later_words(first, kind);
    /* That one is refused, so it has to be certain. */
    if (kind == SQL_RECALL && !asks_for_last_key(first, syntax)) kind = SQL_OTHER;
    return dialect == COAX_SQL_SQLITE ? kind : scan_calls(text, kind); /* it stores no functions */
}

/* The same words also name columns, functions and locks. */
static bool begins_write(struct word before, struct word word, struct word after) {
    if (matches(word, WORD("merge")) || matches(word, WORD("replace")))
        return matches(after, WORD("into"));
    bool is_verb = matches(word, WORD("insert")) || matches(word, WORD("update")) ||
                   matches(word, WORD("delete"));
    return is_verb && !matches(after, WORD("(")) && !matches(before, WORD(".")) &&
           !matches(before, WORD("as")) && !matches(before, WORD("for")) &&
           !matches(before, WORD("key"));
}

bool coax__sql_may_be_left(const char *text, coax_sql_dialect dialect) {
    enum sql_syntax syntax = syntax_of(dialect);
    struct word before = word_at(skip_to_first_word(text, syntax));
    if (!matches(before, WORD("with")))
        return look_up(before, first_words) == SQL_READ || matches(before, WORD("fetch"));
    for (struct word word = token_after(before, syntax), after; word.size;
         before = word, word = after) {
        after = token_after(word, syntax);
        if (begins_write(before, word, after)) return false;
    }
    return true;
}
