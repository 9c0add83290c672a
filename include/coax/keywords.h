/* The keywords, which docs/language.md defines. Under coaxcc each is a reserved word that the
 * translator lowers. Anywhere else each is plain C that parses, type-checks and draws the warnings
 * that the real construct deserves: the view that editors see. C++ gets only those that appear in
 * declarations, and keeps its own co_await, co_yield and co_return. */
#ifndef COAX_KEYWORDS_H
#define COAX_KEYWORDS_H

#ifdef __cplusplus

#ifndef COAX_H
#error "in C++, include <coax.h> before coax's other headers"
#endif

#ifndef _Bool
#define _Bool bool /* as gcc's <stdbool.h> does */
#endif

/* These go round a public header's declarations: they are C, which C++'s warnings do not suit. */
/* clang-format off */
#define COAX__BEGIN_DECLARATIONS                                                                   \
    _Pragma("GCC diagnostic push")                                                                 \
    _Pragma("GCC diagnostic ignored \"-Wpragmas\"")                                                \
    _Pragma("GCC diagnostic ignored \"-Wattributes\"")                                             \
    _Pragma("GCC diagnostic ignored \"-Wc++20-extensions\"")                                       \
    _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")                                \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                             \
    _Pragma("GCC diagnostic ignored \"-Wpedantic\"")                                               \
    extern "C" {
#define COAX__END_DECLARATIONS } _Pragma("GCC diagnostic pop")
/* clang-format on */

/* A call from C++ would lack the hidden argument. */
#define COAX__ONLY_FOR_C "C++ cannot call this: have C wrap it in co_task"
#if __has_attribute(__unavailable__)
#define co_async __attribute__((__unavailable__(COAX__ONLY_FOR_C)))
#else
#define co_async __attribute__((__deprecated__(COAX__ONLY_FOR_C)))
#endif
#define co_generator co_async

COAX__BEGIN_DECLARATIONS
#include <coax/abi.h>
extern coax__context *coax__cx;
COAX__END_DECLARATIONS

#else

#include <coax/abi.h>

#define COAX__BEGIN_DECLARATIONS
#define COAX__END_DECLARATIONS

#define co_return return

#ifdef COAX__TRANSLATE

#define co_async coax__kw_async
#define co_await coax__kw_await
#define co_begin coax__kw_begin
#define co_defer coax__kw_defer
#define co_for coax__kw_for
#define co_generator coax__kw_generator
#define co_offload coax__kw_offload
#define co_parallel coax__kw_parallel
#define co_race coax__kw_race
#define co_scope coax__kw_scope
#define co_shield coax__kw_shield
#define co_spawn coax__kw_spawn
#define co_task coax__kw_task
#define co_this_scope coax__kw_this_scope
#define co_timeout coax__kw_timeout
#define co_try coax__kw_try
#define co_yield coax__kw_yield

/* Read by the translator: the first marks the file as its business, the second lets it trade size
 * for speed. */
enum { coax__translate_this_file };
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
enum { coax__optimize_for_speed };
#endif

#else

#include <coax/editor.h>

#endif
#endif
#endif
