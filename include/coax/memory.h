/* Where frames, tasks, channels and buffers get their memory. */
#ifndef COAX_MEMORY_H
#define COAX_MEMORY_H

#include <coax/keywords.h>

/* Both functions may be called by every thread that uses coax. */
typedef struct coax_allocator {
    void *(*allocate)(void *state, size_t size, size_t alignment); /* NULL on failure */
    void (*release)(void *state, void *block, size_t size);
    void *state;
} coax_allocator;

/* Replaces the system's allocator. It must come before any other use of coax, and so in a plain
 * main; later it aborts. Bare metal has only the arena. */
void coax_set_allocator(coax_allocator allocator);

/* The same, with an allocator that uses only this memory, such as a static array. Released blocks
 * are reused for the same size, so it needs room for the peak of each size. On bare metal a
 * later call, such as by the handler below, adds memory in place of what is still uncut. */
void coax_use_arena(void *memory, size_t size);

/* Called when memory cannot be had. If it returns, the allocation is tried again. */
typedef void coax_memory_handler(size_t size);

/* Replaces the handler. NULL restores the default, which prints the task's trace and aborts.
 * Threads: call it before any other thread uses coax. */
void coax_set_memory_handler(coax_memory_handler *handler);

#endif
