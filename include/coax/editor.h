/* The keywords as plain C, for clangd and for the compiler's own diagnostics. Never run.
 *
 * coaxcc defines COAX__DIAGNOSE when it compiles this view, and then turns off by itself the
 * warnings that the view gets wrong, unless the translated code draws them too. */
#ifndef COAX_EDITOR_H
#define COAX_EDITOR_H
#pragma GCC system_header

#include <coax/abi.h>

#ifndef COAX__DIAGNOSE
__asm__(".error \"compile this file with coaxcc\"");
#endif

extern coax__context *coax__cx;
int coax__opaque(void);
void coax__takes_ns(int64_t ns);
void coax__takes_int_pointer(int *pointer);
coax_task *coax__any_task(void);
coax_scope *coax__any_scope(void);
void *coax__any_pointer(void);

/* Compilers keep quiet about conversions in a system header's macros, so a wrong one must be an
 * error. */
#if __STDC_VERSION__ >= 202311L
#define COAX__NULL_TYPE __typeof__(nullptr)
#else
#define COAX__NULL_TYPE char
#endif
#define COAX__INT_OR_ONE(x) _Generic((x), int : (x), default : 1)
#define COAX__IS_ZERO(x)                                                                           \
    _Generic(1 ? (void *)(intptr_t)COAX__INT_OR_ONE(x) : (int *)1, int * : 1, default : 0)
#define COAX__IS_INT_POINTER(x)                                                                    \
    _Generic((x), int * : 1, void * : 1, COAX__NULL_TYPE : 1, default : COAX__IS_ZERO(x))
/* The message is a name, since in strict C99 glibc makes _Static_assert a declaration. */
#define COAX__TAKES_INT_POINTER(pointer, message)                                                  \
    ((void)__extension__ sizeof(struct { int message : COAX__IS_INT_POINTER(pointer) ? 1 : -1; }), \
     coax__takes_int_pointer(pointer))

#define COAX__PRAGMA(text) _Pragma(#text)
#define COAX__IGNORE(warning) COAX__PRAGMA(GCC diagnostic ignored warning)

/* co_try also precedes co_for, so it cannot be an operator, and its operand may look unused. Awaits
 * are sequenced where calls are not. Only clang takes a pragma inside an expression. */
#if defined(__clang__) && !defined(COAX__DIAGNOSE)
#define co_try COAX__IGNORE("-Wunused-value")
#define co_await COAX__IGNORE("-Wunsequenced")
#else
#define co_try
#define co_await
#endif

#define co_async
#define co_spawn
#define co_scope
#define co_shield
#define co_parallel
#define co_offload
#define co_this_scope (coax__any_scope())
#ifdef COAX__DEFERS_MAY_RUN
#define co_defer while (coax__opaque())
#else
#define co_defer while (0)
#endif
#define co_timeout(ns) if ((coax__takes_ns((ns)*1), 1))
#define co_race(winner)                                                                            \
    if ((COAX__TAKES_INT_POINTER(winner, co_race_takes_the_address_of_an_int), 0)) {               \
    } else
#define co_task(...) ((void)(__VA_ARGS__), coax__any_task())

/* A generator ends with a bare return or with none, and may yield the address of a local. */
#if (defined(__clang__) && __clang_major__ >= 19) || (!defined(__clang__) && __GNUC__ >= 14)
#define COAX__ALLOW_BARE_RETURN COAX__IGNORE("-Wreturn-type") COAX__IGNORE("-Wreturn-mismatch")
#else
#define COAX__ALLOW_BARE_RETURN COAX__IGNORE("-Wreturn-type")
#endif

#ifdef __clang__
#define co_generator COAX__ALLOW_BARE_RETURN COAX__IGNORE("-Wreturn-stack-address")
#else
/* gcc takes no pragma inside a declaration. */
#define co_generator
#ifndef COAX__NO_GENERATORS
COAX__ALLOW_BARE_RETURN
COAX__IGNORE("-Wreturn-local-addr")
#endif
#endif

#define co_yield                                                                                   \
    while (coax__opaque()) return

/* An array of unknown size is compatible with both kinds of iterator. */
#define co_begin(...) ((void)(__VA_ARGS__), (__typeof__(__VA_ARGS__)(*)[])coax__any_pointer())
#define co_for(...) COAX__FOR(__VA_ARGS__, (int *)0, 0)
#define COAX__FOR(variable, call, status, ...)                                                     \
    for (variable = (COAX__TAKES_INT_POINTER(status, co_for_takes_the_address_of_an_int), call);   \
         coax__opaque();)

#endif
