/* The table of identifiers, which also tells keywords from names. */
#include "translator/unit.h"

#include <string.h>

enum { FIRST_BUCKET_COUNT = 8192 };

struct keyword_group {
    enum token_kind kind;
    const char *spellings; /* one that starts with '?' is a keyword in some dialects only */
};

static const struct keyword_group keywords[] = {
    {TOKEN_TYPEDEF, "typedef"},
    {TOKEN_EXTERN, "extern"},
    {TOKEN_STATIC, "static"},
    {TOKEN_THREAD_LOCAL, "_Thread_local __thread ?thread_local"},
    {TOKEN_CONSTEXPR, "?constexpr"},
    {TOKEN_AUTO, "auto"},
    {TOKEN_REGISTER, "register"},
    {TOKEN_INLINE, "inline __inline __inline__"},
    {TOKEN_NORETURN, "_Noreturn"},
    {TOKEN_CONST, "const __const __const__"},
    {TOKEN_QUALIFIER, "volatile __volatile __volatile__ restrict __restrict __restrict__ _Nonnull "
                      "_Nullable _Null_unspecified __seg_fs __seg_gs __cdecl __stdcall"},
    {TOKEN_ATOMIC, "_Atomic"},
    {TOKEN_ALIGNAS, "_Alignas ?alignas"},
    {TOKEN_ATTRIBUTE, "__attribute__ __attribute"},
    {TOKEN_VOID, "void"},
    {TOKEN_BOOL, "_Bool"},
    {TOKEN_CHAR, "char"},
    {TOKEN_SHORT, "short"},
    {TOKEN_INT, "int"},
    {TOKEN_LONG, "long"},
    {TOKEN_SIGNED, "signed __signed __signed__"},
    {TOKEN_UNSIGNED, "unsigned"},
    {TOKEN_FLOAT, "float"},
    {TOKEN_DOUBLE, "double"},
    {TOKEN_COMPLEX, "_Complex __complex __complex__"},
    {TOKEN_INT128, "__int128"},
    {TOKEN_BIT_INT, "_BitInt _ExtInt"},
    {TOKEN_STRUCT, "struct"},
    {TOKEN_UNION, "union"},
    {TOKEN_ENUM, "enum"},
    {TOKEN_TYPEOF, "__typeof__ __typeof ?typeof"},
    {TOKEN_TYPEOF_UNQUAL, "__typeof_unqual__ __typeof_unqual ?typeof_unqual"},
    {TOKEN_AUTO_TYPE, "__auto_type"},
    {TOKEN_CO_ASYNC, "coax__kw_async"},
    {TOKEN_CO_GENERATOR, "coax__kw_generator"},
    {TOKEN_CO_AWAIT, "coax__kw_await"},
    {TOKEN_CO_BEGIN, "coax__kw_begin"},
    {TOKEN_CO_DEFER, "coax__kw_defer"},
    {TOKEN_CO_FOR, "coax__kw_for"},
    {TOKEN_CO_OFFLOAD, "coax__kw_offload"},
    {TOKEN_CO_PARALLEL, "coax__kw_parallel"},
    {TOKEN_CO_RACE, "coax__kw_race"},
    {TOKEN_CO_SCOPE, "coax__kw_scope"},
    {TOKEN_CO_SHIELD, "coax__kw_shield"},
    {TOKEN_CO_SPAWN, "coax__kw_spawn"},
    {TOKEN_CO_TASK, "coax__kw_task"},
    {TOKEN_CO_THIS_SCOPE, "coax__kw_this_scope"},
    {TOKEN_CO_TIMEOUT, "coax__kw_timeout"},
    {TOKEN_CO_TRY, "coax__kw_try"},
    {TOKEN_CO_YIELD, "coax__kw_yield"},
    {TOKEN_IF, "if"},
    {TOKEN_ELSE, "else"},
    {TOKEN_SWITCH, "switch"},
    {TOKEN_CASE, "case"},
    {TOKEN_DEFAULT, "default"},
    {TOKEN_WHILE, "while"},
    {TOKEN_DO, "do"},
    {TOKEN_FOR, "for"},
    {TOKEN_GOTO, "goto"},
    {TOKEN_BREAK, "break"},
    {TOKEN_CONTINUE, "continue"},
    {TOKEN_RETURN, "return"},
    {TOKEN_ASM, "__asm__ __asm ?asm"},
    {TOKEN_LOCAL_LABEL, "__label__"},
    {TOKEN_STATIC_ASSERT, "_Static_assert ?static_assert"},
    {TOKEN_SIZEOF, "sizeof _Alignof __alignof__ __alignof ?alignof"},
    {TOKEN_GENERIC, "_Generic"},
    {TOKEN_EXTENSION, "__extension__"},
    {TOKEN_COMPLEX_PART, "__real__ __real __imag__ __imag"},
    {TOKEN_FUNCTION_NAME, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"},
};

static struct name **bucket_for(const struct unit *unit, const char *text, size_t length) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return &unit->buckets[hash & (unit->bucket_count - 1)];
}

static void link_name(struct name **bucket, struct name *name) {
    name->next_in_bucket = *bucket;
    *bucket = name;
}

static void grow_table(struct unit *unit) {
    struct name **old = unit->buckets;
    size_t old_count = unit->bucket_count;
    unit->bucket_count = old_count ? 4 * old_count : FIRST_BUCKET_COUNT;
    unit->buckets = arena_allocate(&unit->arena, unit->bucket_count * sizeof(struct name *));
    for (size_t i = 0; i < old_count; i++) {
        for (struct name *name; (name = old[i]);) {
            old[i] = name->next_in_bucket;
            link_name(bucket_for(unit, name->text, strlen(name->text)), name);
        }
    }
}

struct name *intern(struct unit *unit, const char *text, size_t length) {
    if (unit->name_count == unit->bucket_count) grow_table(unit);
    struct name **bucket = bucket_for(unit, text, length);
    for (struct name *name = *bucket; name; name = name->next_in_bucket)
        if (strncmp(name->text, text, length) == 0 && !name->text[length]) return name;

    struct name *name = arena_new(&unit->arena, struct name);
    name->text = arena_copy(&unit->arena, text, length);
    name->kind = TOKEN_NAME;
    link_name(bucket, name);
    unit->name_count++;
    return name;
}

void add_keywords(struct unit *unit) {
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        for (const char *word = keywords[i].spellings; *word; word += strspn(word, " ")) {
            bool is_soft = *word == '?';
            size_t length = strcspn(word += is_soft, " ");
            struct name *name = intern(unit, word, length);
            name->kind = keywords[i].kind;
            name->is_soft_keyword = is_soft;
            word += length;
        }
    }
}

bool is_one_of(const char *word, const char *words) {
    size_t length = strlen(word);
    for (const char *found = words; length && (found = strstr(found, word)); found += length)
        if ((found == words || found[-1] == ' ') && (found[length] == ' ' || !found[length]))
            return true;
    return false;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
