/* The keywords as plain C, for clangd and for the compiler's own diagnostics. Never run. */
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

#define co_async
#define co_await
#define co_try
#define co_spawn
#define co_scope
#define co_shield
#define co_this_scope (coax__any_scope())
#define co_defer while (0)
#define co_timeout(ns) if ((coax__takes_ns(ns), 1))
#define co_race(winner) switch (coax__takes_int_pointer(winner), 0) default:
#define co_task(...) ((void)(__VA_ARGS__), coax__any_task())

/* A generator ends with a bare return, which C allows only in a function without a result. */
#define co_generator _Pragma("GCC diagnostic ignored \"-Wreturn-type\"") COAX__ALLOW_BARE_RETURN
#if (defined(__clang__) && __clang_major__ >= 19) || (!defined(__clang__) && __GNUC__ >= 14)
#define COAX__ALLOW_BARE_RETURN _Pragma("GCC diagnostic ignored \"-Wreturn-mismatch\"")
#else
#define COAX__ALLOW_BARE_RETURN
#endif
#define co_yield while (coax__opaque()) return
#define co_begin(...) ((void)(__VA_ARGS__), coax__any_pointer())
#define co_for(...) COAX__FOR(__VA_ARGS__, (int *)0, 0)
#define COAX__FOR(variable, call, status, ...)                                                     \
    for (variable = (coax__takes_int_pointer(status), call); coax__opaque();)

#endif
