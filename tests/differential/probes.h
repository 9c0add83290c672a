/* What rewrite.py inserts. Every probe adds its site, and any value that passes through it, to a
 * trace that is printed at exit. The trace is a sum, so it does not depend on the order of
 * operands.
 *
 * With PLAIN_TWIN the same text is ordinary C, which gives the trace to expect. */
#ifndef PROBES_H
#define PROBES_H

#ifdef PLAIN_TWIN
#define co_async
#define co_await
#define CALL_FROM_PLAIN(type, ...) (__VA_ARGS__)
#define CALL_VOID_FROM_PLAIN(...) (__VA_ARGS__)
#else
#include <coax.h>

void run_disturbed(coax_task *task);

#define CALL_FROM_PLAIN(type, ...)                                                                 \
    ({                                                                                             \
        __typeof__(type) probe_result;                                                             \
        run_disturbed(co_task(probe_result = __VA_ARGS__));                                        \
        probe_result;                                                                              \
    })
#define CALL_VOID_FROM_PLAIN(...) run_disturbed(co_task(__VA_ARGS__))
#endif

void trace_add(unsigned site, unsigned long long value);

/* Returns the value, at once or after a suspension. */
co_async unsigned long long visit_probe(unsigned site, unsigned long long value);

#define PAUSE(site) co_await visit_probe(site, 0)
#define PAUSE_BEFORE(site, ...) (PAUSE(site), (__VA_ARGS__))
#define PASS_THROUGH(site, type, ...) ((type) co_await visit_probe(site, (type)(__VA_ARGS__)))
#define PAUSE_AFTER(site, ...)                                                                     \
    ({                                                                                             \
        __auto_type probe_held_##site = (__VA_ARGS__);                                             \
        PAUSE(site);                                                                               \
        probe_held_##site;                                                                         \
    })

#endif
