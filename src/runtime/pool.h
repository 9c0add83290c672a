/* The slow paths of the size-class pool; the fast ones are in <coax/abi_pool.h>. */
#ifndef COAX_RUNTIME_POOL_H
#define COAX_RUNTIME_POOL_H

#include <coax/abi.h>

#include <stdbool.h>

struct coax__pool {
    struct coax__span *spans;
    struct coax__span *carving[COAX__SIZE_CLASSES];
    size_t span_count;
    int64_t trim_at; /* COAX_NEVER unless a trim is planned */
    int64_t trim_interval;
};

struct coax__loop;

void coax__init_pool(struct coax__loop *loop);

/* Tasks have run and may have freed much: plans to look for memory to return to the system. */
void coax__plan_trim(struct coax__pool *pool, int64_t now);
void coax__trim_pool(struct coax__loop *loop);

/* Every block of the pool dies, whether or not it was given back. */
void coax__destroy_pool(struct coax__loop *loop);

/* From memory.c. */
bool coax__has_own_allocator(void);

/* From exhaustion.c. Returns if the allocation is to be tried again. */
void coax__out_of_memory(size_t size);

#endif
