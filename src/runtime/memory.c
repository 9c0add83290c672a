/* The allocator under the pool. */
#include "platform/platform.h"
#include "runtime/pool.h"

#include <coax/memory.h>

static coax_allocator own_allocator;
static bool has_allocated;

void coax_set_allocator(coax_allocator allocator) {
    if (__atomic_load_n(&has_allocated, __ATOMIC_RELAXED)) {
        coax__log("coax: the allocator is set too late: set it first thing in a plain main, then "
                  "call coax_run");
        coax__abort();
    }
    own_allocator = allocator;
}

bool coax__has_own_allocator(void) { return own_allocator.allocate != NULL; }

void *coax__allocate(size_t size, size_t alignment) {
    if (!__atomic_load_n(&has_allocated, __ATOMIC_RELAXED))
        __atomic_store_n(&has_allocated, true, __ATOMIC_RELAXED);
    for (;;) {
        void *block = coax__has_own_allocator()
                          ? own_allocator.allocate(own_allocator.state, size, alignment)
                          : coax__system_allocate(size, alignment);
        if (block) return block;
        coax__out_of_memory(size);
    }
}

void coax__release(void *block, size_t size) {
    if (coax__has_own_allocator()) own_allocator.release(own_allocator.state, block, size);
    else coax__system_release(block);
}
