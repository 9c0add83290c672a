/* Splits preprocessed C into tokens, and follows its linemarkers. It refuses nothing: what it
 * cannot make out is a stray token, which matters only if the parser meets it where it must
 * understand. */
#include "translator/unit.h"

#include <stdlib.h>
#include <string.h>

struct lexer {
    struct unit *unit;
    const char *at, *end; /* *end is NUL, so looking one character ahead is always safe */
    struct source_file *file, *files;
    uint32_t line;
    bool in_system_header, at_line_start;
    VECTOR(char) directives; /* since the last token */
    VECTOR(struct token) tokens;
};

/* Longest first. */
static const struct {
    const char *spelling;
    enum token_kind kind;
} punctuators[] = {
    {"(", TOKEN_OPEN_PAREN},
    {")", TOKEN_CLOSE_PAREN},
    {",", TOKEN_COMMA},
    {";", TOKEN_SEMICOLON},
    {"{", TOKEN_OPEN_BRACE},
    {"}", TOKEN_CLOSE_BRACE},
    {"[", TOKEN_OPEN_BRACKET},
    {"]", TOKEN_CLOSE_BRACKET},
    {"...", TOKEN_ELLIPSIS},
    {"<<=", TOKEN_COMPOUND_ASSIGN},
    {">>=", TOKEN_COMPOUND_ASSIGN},
    {"*=", TOKEN_COMPOUND_ASSIGN},
    {"*", TOKEN_STAR},
    {"/=", TOKEN_COMPOUND_ASSIGN},
    {"%=", TOKEN_COMPOUND_ASSIGN},
    {"+=", TOKEN_COMPOUND_ASSIGN},
    {"-=", TOKEN_COMPOUND_ASSIGN},
    {"&=", TOKEN_COMPOUND_ASSIGN},
    {"^=", TOKEN_COMPOUND_ASSIGN},
    {"|=", TOKEN_COMPOUND_ASSIGN},
    {"->", TOKEN_ARROW},
    {"++", TOKEN_INCREMENT},
    {"--", TOKEN_INCREMENT},
    {"<<", TOKEN_SHIFT},
    {">>", TOKEN_SHIFT},
    {"<=", TOKEN_COMPARE},
    {">=", TOKEN_COMPARE},
    {"==", TOKEN_COMPARE},
    {"!=", TOKEN_COMPARE},
    {"&&", TOKEN_AND},
    {"||", TOKEN_OR},
    {"<:", TOKEN_OPEN_BRACKET},
    {":>", TOKEN_CLOSE_BRACKET},
    {"<%", TOKEN_OPEN_BRACE},
    {"%>", TOKEN_CLOSE_BRACE},
    {".", TOKEN_DOT},
    {":", TOKEN_COLON},
    {"?", TOKEN_QUESTION},
    {"=", TOKEN_ASSIGN},
    {"!", TOKEN_NOT},
    {"~", TOKEN_NOT},
    {"/", TOKEN_DIVIDE},
    {"%", TOKEN_DIVIDE},
    {"+", TOKEN_ADD},
    {"-", TOKEN_ADD},
    {"<", TOKEN_COMPARE},
    {">", TOKEN_COMPARE},
    {"&", TOKEN_AMPERSAND},
    {"^", TOKEN_BIT_OPERATOR},
    {"|", TOKEN_BIT_OPERATOR},
};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* A backslash can only begin a universal character name here. */
static bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || c == '\\' || (unsigned char)c >= 0x80;
}

static const char *end_of_line(const struct lexer *lexer, const char *from) {
    const char *newline = memchr(from, '\n', (size_t)(lexer->end - from));
    return newline ? newline : lexer->end;
}

/* An unterminated literal ends with its line. */
static const char *end_of_quoted(const struct lexer *lexer, const char *quote) {
    const char *at = quote + 1;
    while (at < lexer->end && *at != *quote && *at != '\n')
        at += *at == '\\' && at + 1 < lexer->end && at[1] != '\n' ? 2 : 1;
    return at + (*at == *quote);
}

/* Moves past the next `closer`, counting lines. */
static void skip_past(struct lexer *lexer, const char *closer) {
    const char *found = strstr(lexer->at, closer);
    const char *stop = found ? found + strlen(closer) : lexer->end;
    for (; lexer->at < stop; lexer->at++) lexer->line += *lexer->at == '\n';
}

/* Interned as a name, so that there is one for each spelling. */
static struct source_file *find_file(struct lexer *lexer, const char *quoted, size_t length) {
    const char *quoted_name = intern(lexer->unit, quoted, length)->text;
    struct source_file **place = &lexer->files;
    while (*place && (*place)->quoted_name != quoted_name) place = &(*place)->next;
    struct source_file *file = *place;
    if (file) *place = file->next;
    else file = arena_new(&lexer->unit->arena, struct source_file);
    file->quoted_name = quoted_name;
    file->next = lexer->files; /* to the front: markers mostly name a recent file */
    return lexer->files = file;
}

/* linemarker = "#" ["line"] number [string {flag}] */
static void read_linemarker(struct lexer *lexer, const char *number, const char *line_end) {
    char *at;
    lexer->line = (uint32_t)strtoul(number, &at, 10) - 1; /* its own newline is still to come */
    at += strspn(at, " \t");
    if (*at != '"') return;
    const char *flags = end_of_quoted(lexer, at);
    if (memchr(at, 0, (size_t)(flags - at))) return;
    lexer->file = find_file(lexer, at, (size_t)(flags - at));
    lexer->in_system_header = memchr(flags, '3', (size_t)(line_end - flags)) != NULL;
}

static void read_directive(struct lexer *lexer) {
    const char *line_end = end_of_line(lexer, lexer->at);
    const char *word = lexer->at + 1 + strspn(lexer->at + 1, " \t");
    if (starts_with(word, "line ")) word += strlen("line ");
    if (is_digit(*word)) {
        read_linemarker(lexer, word, line_end);
    } else {
        for (const char *c = lexer->at; c < line_end; c++)
            vector_push(&lexer->unit->arena, &lexer->directives, *c);
        vector_push(&lexer->unit->arena, &lexer->directives, '\n');
    }
    lexer->at = line_end;
}

static void skip_space(struct lexer *lexer) {
    while (lexer->at < lexer->end) {
        char c = *lexer->at;
        if (c == '\n') {
            lexer->line++;
            lexer->at_line_start = true;
            lexer->at++;
        } else if (c == ' ' || (c >= '\t' && c <= '\r') || !c) {
            lexer->at++;
        } else if (c == '#' && lexer->at_line_start) {
            read_directive(lexer);
        } else if (c == '/' && lexer->at[1] == '/') {
            lexer->at = end_of_line(lexer, lexer->at);
        } else if (c == '/' && lexer->at[1] == '*') {
            lexer->at += 2;
            skip_past(lexer, "*/");
        } else {
            return;
        }
    }
}

/* pp-number (C23 6.4.8) */
static enum token_kind read_number(struct lexer *lexer) {
    const char *at = lexer->at + 1;
    while (is_name_character(*at) || *at == '.' || (*at == '\'' && is_name_character(at[1])) ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    lexer->at = at;
    return TOKEN_NUMBER;
}

static enum token_kind read_quoted(struct lexer *lexer) {
    char quote = *lexer->at;
    lexer->at = end_of_quoted(lexer, lexer->at);
    return quote == '"' ? TOKEN_STRING : TOKEN_NUMBER;
}

/* R"delimiter(text)delimiter", which GNU C has too. */
static enum token_kind read_raw_string(struct lexer *lexer) {
    const char *delimiter = lexer->at + 1;
    int length = (int)strcspn(delimiter, "(\n");
    skip_past(lexer, arena_format(&lexer->unit->arena, ")%.*s\"", length, delimiter));
    return TOKEN_STRING;
}

static enum token_kind read_name(struct lexer *lexer, struct token *token) {
    while (is_name_character(*lexer->at)) lexer->at++;
    struct name *name = intern(lexer->unit, token->text, (size_t)(lexer->at - token->text));
    if (*lexer->at == '"' && is_one_of(name->text, "R LR uR UR u8R")) return read_raw_string(lexer);
    if ((*lexer->at == '"' || *lexer->at == '\'') && is_one_of(name->text, "L u U u8"))
        return read_quoted(lexer);
    name->occurrences++;
    token->name = name;
    return name->kind;
}

static enum token_kind read_punctuator(struct lexer *lexer) {
    for (size_t i = 0; i < sizeof punctuators / sizeof *punctuators; i++) {
        const char *spelling = punctuators[i].spelling;
        if (*spelling == *lexer->at && starts_with(lexer->at, spelling)) {
            lexer->at += strlen(spelling);
            return punctuators[i].kind;
        }
    }
    lexer->at++;
    return TOKEN_STRAY;
}

static enum token_kind read_kind(struct lexer *lexer, struct token *token) {
    char c = *lexer->at;
    if (lexer->at == lexer->end) return TOKEN_END;
    if (is_digit(c) || (c == '.' && is_digit(lexer->at[1]))) return read_number(lexer);
    if (is_name_character(c)) return read_name(lexer, token);
    if (c == '"' || c == '\'') return read_quoted(lexer);
    return read_punctuator(lexer);
}

static struct token read_token(struct lexer *lexer) {
    const char *previous_end = lexer->at;
    skip_space(lexer);
    struct token token = {
        .text = lexer->at,
        .file = lexer->file,
        .line = lexer->line,
        .in_system_header = lexer->in_system_header,
        .follows_space = lexer->at != previous_end,
    };
    if (lexer->directives.count)
        token.directives =
            arena_copy(&lexer->unit->arena, lexer->directives.items, lexer->directives.count);
    lexer->directives.count = 0;
    lexer->at_line_start = false;
    token.kind = read_kind(lexer, &token);
    token.length = (uint32_t)(lexer->at - token.text);
    return token;
}

/* The dialect is not known here, but no ordinary name is followed the way these keywords are. */
static bool is_used_as_keyword(const struct token *token, const struct token *next) {
    if (token->kind == TOKEN_THREAD_LOCAL || token->kind == TOKEN_CONSTEXPR) return next->name;
    return next->kind == TOKEN_OPEN_PAREN || (token->kind == TOKEN_ASM && next->name);
}

void lex(struct unit *unit) {
    struct lexer lexer = {
        .unit = unit, .at = unit->text, .end = unit->text + unit->size, .line = 1};
    lexer.at_line_start = true;
    const char *quoted_name = arena_format(&unit->arena, "\"%s\"", unit->options->name);
    lexer.file = find_file(&lexer, quoted_name, strlen(quoted_name));
    add_keywords(unit);

    /* A guess that saves most copying; the pages that it overshoots by are never touched. */
    lexer.tokens.capacity = unit->size / 4 + 1;
    lexer.tokens.items = arena_allocate(&unit->arena, lexer.tokens.capacity * sizeof(struct token));
    struct token token;
    do {
        token = read_token(&lexer);
        struct token *last =
            lexer.tokens.count ? &lexer.tokens.items[lexer.tokens.count - 1] : NULL;
        if (last && last->name && last->name->is_soft_keyword && !is_used_as_keyword(last, &token))
            last->kind = TOKEN_NAME;
        vector_push(&unit->arena, &lexer.tokens, token);
    } while (token.kind != TOKEN_END);
    unit->tokens = lexer.tokens.items;
}
