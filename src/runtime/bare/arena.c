/* All memory comes from the program's arena. Blocks are cut from its front and, once released, kept
 * for the next request of the same size. They have no headers and are never split or joined, so the
 * arena needs exactly the sum of each size's peak, whatever the order of events. */
#include "runtime/pool.h"

#include <coax/memory.h>

struct free_block {
    struct free_block *next;
    size_t size;
};

enum { GRAIN = sizeof(struct free_block), LIST_COUNT = 16 };

static struct {
    char *unused, *end;
    struct free_block *released[LIST_COUNT]; /* by size, so that few are passed over */
} arena;

void coax_use_arena(void *memory, size_t size) {
    arena.unused = memory;
    arena.end = arena.unused + size;
}

/* No size is 0, or more than PTRDIFF_MAX. */
static size_t in_whole_grains(size_t size) { return (size + GRAIN - 1) / GRAIN * GRAIN; }

void *coax__allocate(size_t size, size_t alignment) {
    size = in_whole_grains(size);
    size_t low_bits = (alignment - 1) | (GRAIN - 1);
    for (;; coax__out_of_memory(size)) {
        struct free_block **place = &arena.released[size / GRAIN % LIST_COUNT];
        for (struct free_block *block; (block = *place); place = &block->next) {
            if (block->size != size || (uintptr_t)block & low_bits) continue;
            *place = block->next;
            return block;
        }
        size_t gap = -(uintptr_t)arena.unused & low_bits;
        if (gap + size <= (size_t)(arena.end - arena.unused)) {
            arena.unused += gap + size;
            return arena.unused - size;
        }
    }
}

void coax__release(void *block, size_t size) {
    size = in_whole_grains(size);
    struct free_block **first = &arena.released[size / GRAIN % LIST_COUNT];
    *(struct free_block *)block = (struct free_block){*first, size};
    *first = block;
}
