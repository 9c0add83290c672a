/* An allocator over memory that the program supplies. Blocks are cut from its front and, once
 * released, kept for the next request of their size class. */
#include "platform/platform.h"

#include <coax/memory.h>

enum { CLASS_COUNT = sizeof(size_t) * 8 * 4 }; /* four to each doubling */

struct free_block {
    struct free_block *next;
};

static char *unused, *end;
static struct free_block *released[CLASS_COUNT];

static void *reuse(unsigned size_class, size_t alignment) {
    for (struct free_block **place = &released[size_class]; *place; place = &(*place)->next) {
        struct free_block *block = *place;
        if ((uintptr_t)block % alignment) continue;
        *place = block->next;
        return block;
    }
    return NULL;
}

static void *cut(size_t size, size_t alignment) {
    size_t gap = -(uintptr_t)unused % alignment;
    size_t left = (size_t)(end - unused);
    if (gap > left || size > left - gap) return NULL;
    unused += gap + size;
    return unused - size;
}

static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    if (size > SIZE_MAX / 2) return NULL;
    if (alignment < sizeof(coax__word)) alignment = sizeof(coax__word);
    unsigned size_class = coax__size_class(size);
    coax__lock_shared();
    void *block = reuse(size_class, alignment);
    if (!block) block = cut(coax__class_size(size_class), alignment);
    coax__unlock_shared();
    return block;
}

static void release(void *state, void *block, size_t size) {
    (void)state;
    struct free_block **first = &released[coax__size_class(size)];
    coax__lock_shared();
    ((struct free_block *)block)->next = *first;
    *first = block;
    coax__unlock_shared();
}

void coax_use_arena(void *memory, size_t size) {
    unused = memory;
    end = unused + size;
    coax_set_allocator((coax_allocator){allocate, release, NULL});
}
