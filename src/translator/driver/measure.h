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
 * ending                 "repeated"  of that task's outermost frame; named if a loop starts many
 * generator              the callee  of a coax__generator
 * kept                               0; the generator before is from a co_begin
 *
 * These may also stand outside the facts of their function:
 *
 * block                  its use     of memory that the bare-metal library takes
 * call, address          a function  0
 * tick                   "repeated"  0; a coax_on_tick, named if it may make many cases
 * unread                             0; the file could not be measured
 *
 * The name is "-" for a temporary, a call through a pointer, or if there is none. */
struct fact {
    const char *kind, *function, *name, *file;
    size_t size, alignment;
    unsigned line, order;
    size_t unit; /* the same for all facts of one translation, and rising */
};

/* Each function's facts stand together. */
struct facts {
    struct fact *items;
    size_t count;
};

/* Adds the facts of one file. */
struct outcome measure(struct source source, struct facts *facts);

/* Adds the facts of one file from its assembly, or from a text of format_fact's. */
void parse_facts(const char *text, struct facts *facts);
const char *format_fact(const struct fact *fact);

/* `kinds` are separated by spaces. */
bool fact_is(const struct fact *fact, const char *kinds);

#endif
