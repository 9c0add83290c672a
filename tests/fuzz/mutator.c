/* Mutations of whole tokens, operands and statements. Most leave a program that still parses, which
 * changing bytes seldom does, so they reach the checks, the lowering and the emitter. */
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

struct text {
    char *bytes;
    size_t size, capacity;
    unsigned seed;
};

struct span {
    size_t start, end;
};

struct wrapper {
    const char *before, *after;
};

static const struct wrapper operand_wrappers[] = {
    {"coax__kw_await f(", ")"},
    {"(coax__kw_await f(0), ", ")"},
    {"(coax__kw_await f(0) ? ", " : 0)"},
    {"(coax__kw_await f(0) && ", ")"},
    {"(", " ?: coax__kw_await f(0))"},
    {"(", " += coax__kw_await f(0))"},
    {"({ coax__kw_await f(0); ", "; })"},
    {"(int[]){coax__kw_await f(0), ", "}"},
    {"_Generic(0, default: ", ")"},
    {"(__typeof__(", "))0"},
    {"sizeof(", ")"},
    {"(&", ")"},
    {"(*", ")"},
    {"(", ")[coax__kw_await f(0)]"},
    {"coax__kw_try (", ")"},
    {"coax__kw_task(f(", "))"},
    {"coax__kw_begin(g(", "))"},
};

static const struct wrapper statement_wrappers[] = {
    {"{", "}"},
    {"coax__kw_await f(0);", ""},
    {"coax__kw_yield 1;", ""},
    {"coax__kw_defer {", "}"},
    {"coax__kw_scope { coax__kw_spawn f(0);", "}"},
    {"coax__kw_shield {", "}"},
    {"coax__kw_race (0) {", "}"},
    {"coax__kw_timeout (1) {} else {", "}"},
    {"coax__kw_for (int v, g(1)) {", "}"},
    {"while (coax__kw_await f(0)) {", " continue; }"},
    {"switch (coax__kw_await f(0)) { case 1:", " break; }"},
    {"({", "});"},
    {"goto out;", " out:;"},
};

static size_t below(struct text *text, size_t limit) { return (size_t)rand_r(&text->seed) % limit; }

static bool is_word(char c) { return isalnum((unsigned char)c) || c == '_'; }
static bool is_among(char c, const char *set) { return c && strchr(set, c); }

static struct span token_from(const struct text *text, size_t at) {
    while (at < text->size && isspace((unsigned char)text->bytes[at])) at++;
    if (at == text->size) return (struct span){at, at};
    struct span token = {at, at + 1};
    if (!is_word(text->bytes[at])) return token;
    while (token.start && is_word(text->bytes[token.start - 1])) token.start--;
    while (token.end < text->size && is_word(text->bytes[token.end])) token.end++;
    return token;
}

static struct span any_token(struct text *text) {
    return token_from(text, below(text, text->size));
}

/* From just after one of `openers` to the next of `closers` at that depth, or the bracket's end. */
static struct span any_run(struct text *text, const char *openers, const char *closers) {
    size_t at = below(text, text->size);
    while (at < text->size && !is_among(text->bytes[at++], openers)) continue;
    struct span run = {at, at};
    for (int depth = 0; run.end < text->size; run.end++) {
        char c = text->bytes[run.end];
        depth += is_among(c, "([{") - is_among(c, ")]}");
        if (depth < 0 || (!depth && is_among(c, closers))) break;
    }
    return run;
}

static struct span any_operand(struct text *text) { return any_run(text, "([,=?", ",;:"); }

static struct span any_statement(struct text *text) {
    struct span run = any_run(text, ";{}", ";");
    run.end += run.end < text->size && text->bytes[run.end] == ';';
    return run;
}

/* `bytes` may lie in the text. */
static void replace(struct text *text, struct span old, const char *bytes, size_t size) {
    size_t new_size = text->size - (old.end - old.start) + size;
    char *copy = new_size <= text->capacity ? malloc(size + 1) : NULL;
    if (!copy) return;
    memcpy(copy, bytes, size);
    memmove(text->bytes + old.start + size, text->bytes + old.end, text->size - old.end);
    memcpy(text->bytes + old.start, copy, size);
    free(copy);
    text->size = new_size;
}

static void wrap(struct text *text, struct span span, struct wrapper wrapper) {
    replace(text, (struct span){span.end, span.end}, wrapper.after, strlen(wrapper.after));
    replace(text, (struct span){span.start, span.start}, wrapper.before, strlen(wrapper.before));
}

/* Deletes one, puts another in its place, or puts another before it. */
static void rearrange(struct text *text, struct span (*pick)(struct text *)) {
    struct span target = pick(text), source = pick(text);
    size_t choice = below(text, 4);
    if (choice == 0) source.end = source.start;
    if (choice == 1) target.end = target.start;
    replace(text, target, text->bytes + source.start, source.end - source.start);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    struct text text = {(char *)data, size, capacity, seed};
    if (!size || size > capacity) return LLVMFuzzerMutate(data, size, capacity);
    struct wrapper for_operand = operand_wrappers[below(&text, COUNT(operand_wrappers))];
    struct wrapper for_statement = statement_wrappers[below(&text, COUNT(statement_wrappers))];
    switch (below(&text, 7)) {
    case 0: rearrange(&text, any_token); break;
    case 1: rearrange(&text, any_operand); break;
    case 2: rearrange(&text, any_statement); break;
    case 3: wrap(&text, any_operand(&text), for_operand); break;
    case 4: wrap(&text, any_statement(&text), for_statement); break;
    default: return LLVMFuzzerMutate(data, size, capacity);
    }
    return text.size;
}
