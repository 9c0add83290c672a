/* Linked into bench/micro.c, this sends every block to malloc and free.
 *
 * coax_set_allocator alone would not: the pool's free lists stay in front of any allocator. They
 * are bypassed only under ASan or Valgrind, so the linker is told to answer that question here. */
#include <coax.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL_BLOCK_MAX = 1024 };

static bool was_asked;

bool memory_is_watched(void) __asm__("__wrap_coax__memory_is_watched");
bool memory_is_watched(void) { return was_asked = true; }

/* The pool asks for all the alignment that a size class allows. No frame of these workloads needs
 * more than malloc's, and glibc's aligned allocation is much slower. */
static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    return size <= SMALL_BLOCK_MAX ? malloc(size) : aligned_alloc(alignment, size);
}

static void release(void *state, void *block, size_t size) {
    (void)state;
    (void)size;
    free(block);
}

__attribute__((constructor)) static void use_malloc(void) {
    coax_set_allocator((coax_allocator){allocate, release, NULL});
}

__attribute__((destructor)) static void check_that_the_pool_was_off(void) {
    if (was_asked) return;
    fputs("the pool was not bypassed: the runtime did not call coax__memory_is_watched\n", stderr);
    abort();
}
