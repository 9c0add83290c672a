/* What the files of this folder share. All of it runs in a signal handler, in a process that will
 * die. */
#ifndef COAX_DEBUG_CRASH_CRASH_H
#define COAX_DEBUG_CRASH_CRASH_H

#include "runtime/loop.h"

/* A thread's loop, which may be NULL, and its code addresses from the interrupted one outwards. */
struct coax__snapshot {
    const struct coax__loop *loop;
    uintptr_t *addresses;
    size_t count;
};

struct coax__place {
    const char *function; /* NULL if it is not known */
    const char *file;     /* with a line of 0, the executable or library */
    unsigned line;
    uintptr_t offset;
    bool is_spawn;
    bool is_split_off; /* in a part that gcc has made a function of its own, which the rest calls */
};

/* threads.c */

/* Gives the thread a stack for the handler, and lets it be stopped. */
void coax__guard_thread(void);
void coax__take_snapshot(struct coax__snapshot *snapshot);
/* Stops the thread that runs this queue, for good. Returns NULL if it is unknown or does not stop.
 */
const struct coax__snapshot *coax__stop_thread(const coax__queue *queue);

/* symbols.c */

/* Gives the places at an address, innermost first, since inlining makes several. Stops when the
 * visitor returns true, and says whether it did. */
typedef bool coax__place_visitor(void *data, struct coax__place place);
bool coax__visit_places(uintptr_t address, coax__place_visitor *visit, void *data);

/* print.c */

__attribute__((format(printf, 1, 2))) void coax__print_crash_line(const char *format, ...);
void coax__print_place(struct coax__place place);
void coax__finish_places(void);
/* Whether `symbol` is the function or something generated from it. */
bool coax__belongs_to(const char *symbol, const char *function);

/* chain.c */

void coax__print_chain(const struct coax__snapshot *snapshot);

#endif
