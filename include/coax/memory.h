/* Where frames, tasks and scopes get their memory. Call these before anything else in coax. */
#ifndef COAX_MEMORY_H
#define COAX_MEMORY_H

#include <coax/keywords.h>

/* Both functions may be called by every thread that uses coax. Small blocks are kept in per-thread
 * pools and reused, so a static arena whose release does nothing is enough for a steady load. */
typedef struct coax_allocator {
    void *(*allocate)(void *state, size_t size, size_t alignment); /* NULL on failure */
    void (*release)(void *state, void *block, size_t size);
    void *state;
} coax_allocator;

void coax_set_allocator(coax_allocator allocator);

/* Called when memory cannot be had. If it returns, the allocation is tried again. */
typedef void coax_memory_handler(size_t size);

/* Replaces the handler. NULL restores the default, which prints the task's trace and aborts. */
void coax_on_out_of_memory(coax_memory_handler *handler);

#endif
