/* What the translator and the compiler together know about the memory of async functions. */
#ifndef COAX_DRIVER_MEASURE_H
#define COAX_DRIVER_MEASURE_H

#include "stages.h"

/* kind                   name        size
 * static, extern                     of the result; it is a function's first fact
 * entry, join, yield, offload        of the frame at this site
 * await                  the callee  the same; 0 if the function only passes the result on
 * variable, pointer      its own     in the frame of the site before; a pointer is to a pooled one
 * pooled, slot           its own     of an object in the pool
 * scope                              of a coax_scope
 * spawn, task            the callee  of a coax__strand
 * ending                 "repeated"  of the outermost frame of that task; named if a loop starts
 * many block                  its use     of memory that the bare-metal library takes; in no
 * function generator              the callee  of a coax__generator
 *
 * The name is "-" for a temporary, a call through a pointer, or if there is none. */
struct fact {
    const char *kind, *function, *name, *file;
    size_t size, alignment;
    unsigned line, order;
    const struct argument *input;
};

/* Each function's facts stand together. */
struct facts {
    struct fact *items;
    size_t count;
};

/* Adds the facts of one file. Returns an exit status, having shown any messages. */
int measure(struct source source, struct facts *facts);

/* `kinds` are separated by spaces. */
bool fact_is(const struct fact *fact, const char *kinds);

#endif
