/* Tokens of preprocessed C. They lie in one array, so their addresses order them, and the output is
 * mostly this array copied: a pass that wants a token changed leaves a note on it. */
#ifndef COAX_TRANSLATOR_TOKEN_H
#define COAX_TRANSLATOR_TOKEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Spellings that the parser need not tell apart share a kind. */
enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER, /* or a character constant */
    TOKEN_STRING,
    TOKEN_STRAY,

    TOKEN_OPEN_PAREN,
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_DOT,
    TOKEN_ARROW,
    TOKEN_ELLIPSIS,
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_SEMICOLON,
    TOKEN_QUESTION,
    TOKEN_ASSIGN,
    TOKEN_COMPOUND_ASSIGN,
    TOKEN_INCREMENT, /* or decrement */
    TOKEN_NOT,       /* ! or ~ */
    TOKEN_STAR,
    TOKEN_DIVIDE, /* or remainder */
    TOKEN_ADD,    /* or subtract */
    TOKEN_SHIFT,
    TOKEN_COMPARE,
    TOKEN_AMPERSAND,
    TOKEN_BIT_OPERATOR, /* ^ or | */
    TOKEN_AND,
    TOKEN_OR,

    /* From here on, tokens have a name. */
    TOKEN_TYPEDEF,
    TOKEN_EXTERN,
    TOKEN_STATIC,
    TOKEN_THREAD_LOCAL,
    TOKEN_CONSTEXPR,
    TOKEN_AUTO,
    TOKEN_REGISTER,
    TOKEN_INLINE,
    TOKEN_NORETURN,
    TOKEN_CONST,
    TOKEN_QUALIFIER, /* any other that does not matter to lowering */
    TOKEN_ATOMIC,
    TOKEN_ALIGNAS,
    TOKEN_ATTRIBUTE,
    TOKEN_VOID,
    TOKEN_BOOL,
    TOKEN_CHAR,
    TOKEN_SHORT,
    TOKEN_INT,
    TOKEN_LONG,
    TOKEN_SIGNED,
    TOKEN_UNSIGNED,
    TOKEN_FLOAT,
    TOKEN_DOUBLE,
    TOKEN_COMPLEX,
    TOKEN_INT128,
    TOKEN_BIT_INT,
    TOKEN_STRUCT,
    TOKEN_UNION,
    TOKEN_ENUM,
    TOKEN_TYPEOF,
    TOKEN_TYPEOF_UNQUAL,
    TOKEN_AUTO_TYPE,
    TOKEN_CO_ASYNC,
    TOKEN_CO_GENERATOR, /* the last that can begin a declaration */

    TOKEN_CO_AWAIT,
    TOKEN_CO_BEGIN,
    TOKEN_CO_DEFER,
    TOKEN_CO_FOR,
    TOKEN_CO_OFFLOAD,
    TOKEN_CO_PARALLEL,
    TOKEN_CO_RACE,
    TOKEN_CO_SCOPE,
    TOKEN_CO_SHIELD,
    TOKEN_CO_SPAWN,
    TOKEN_CO_TASK,
    TOKEN_CO_THIS_SCOPE,
    TOKEN_CO_TIMEOUT,
    TOKEN_CO_TRY,
    TOKEN_CO_YIELD,

    TOKEN_IF,
    TOKEN_ELSE,
    TOKEN_SWITCH,
    TOKEN_CASE,
    TOKEN_DEFAULT,
    TOKEN_WHILE,
    TOKEN_DO,
    TOKEN_FOR,
    TOKEN_GOTO,
    TOKEN_BREAK,
    TOKEN_CONTINUE,
    TOKEN_RETURN,
    TOKEN_ASM,
    TOKEN_LOCAL_LABEL,
    TOKEN_STATIC_ASSERT,
    TOKEN_SIZEOF, /* or alignof */
    TOKEN_GENERIC,
    TOKEN_EXTENSION,
    TOKEN_COMPLEX_PART,
    TOKEN_FUNCTION_NAME,
};

enum namespace { NAMESPACE_ORDINARY, NAMESPACE_TAG, NAMESPACE_LABEL, NAMESPACE_COUNT };

/* An identifier's spelling, stored once. */
struct name {
    const char *text;
    struct name *next_in_bucket;
    struct symbol *visible[NAMESPACE_COUNT]; /* at the parser's position */
    enum token_kind kind;
    bool is_soft_keyword; /* a keyword in some dialects only */
    uint32_t occurrences;
};

struct source_file {
    const char *quoted_name; /* as in a linemarker */
    const char *contents;    /* read when a diagnostic first needs it */
    struct source_file *next;
};

struct token {
    const char *text;
    struct name *name;
    struct symbol *symbol;   /* what a name refers to or declares */
    const char *replacement; /* printed instead; "" drops the token */
    const char *directives;  /* the #pragma lines just before it */
    struct source_file *file;
    uint32_t length, line;
    enum token_kind kind;
    bool in_system_header : 1;
    bool follows_space : 1;
    bool is_unevaluated : 1;
    bool is_written : 1;      /* the variable, or a part of it, is assigned here */
    bool escapes : 1;         /* the variable's address may be kept */
    bool is_erased_bound : 1; /* of a parameter, evaluated in the body instead */
    bool directives_printed : 1;
};

static inline bool is_coax_keyword(const struct token *token) {
    return token->kind >= TOKEN_CO_ASYNC && token->kind <= TOKEN_CO_YIELD;
}

static inline bool is_opening(const struct token *token) {
    return token->kind == TOKEN_OPEN_PAREN || token->kind == TOKEN_OPEN_BRACKET ||
           token->kind == TOKEN_OPEN_BRACE;
}

static inline bool is_closing(const struct token *token) {
    return token->kind == TOKEN_CLOSE_PAREN || token->kind == TOKEN_CLOSE_BRACKET ||
           token->kind == TOKEN_CLOSE_BRACE;
}

static inline void drop_tokens(struct token *first, const struct token *last) {
    for (struct token *token = first; token <= last; token++) token->replacement = "";
}

/* The token that closes the bracket at `open`, or the end of input. */
struct token *find_closing(struct token *open);

bool at_attributes(const struct token *token);
struct token *skip_attributes(struct token *token);

/* Whether the word is in a list separated by spaces. */
bool is_one_of(const char *word, const char *words);
bool starts_with(const char *text, const char *prefix);

#endif
