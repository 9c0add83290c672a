/* Counting the pool's blocks at no cost to its fast paths. While it counts, a thread keeps its free
 * lists here, so that those paths find theirs empty and make a call. */
#include "debug/watched.h"
#include "runtime/hooks.h"

#include <coax/debug.h>

#include <string.h>

static atomic_bool is_on;
static atomic_size_t hits[COAX_FRAME_BUCKETS], misses[COAX_FRAME_BUCKETS];

static _Thread_local struct hidden_pool {
    int unpooled;
    void *free_blocks[COAX__SIZE_CLASSES];
} * hidden;

void coax__update_counting(coax__context *cx) {
    if (!is_on || hidden) return;
    hidden = coax__allocate(sizeof *hidden, _Alignof(struct hidden_pool));
    hidden->unpooled = cx->unpooled;
    cx->unpooled = COAX__COUNTING;
    memcpy(hidden->free_blocks, cx->free_blocks, sizeof cx->free_blocks);
    memset(cx->free_blocks, 0, sizeof cx->free_blocks);
}

void coax__stop_counting(coax__context *cx) {
    if (!hidden) return;
    cx->unpooled = hidden->unpooled;
    memcpy(cx->free_blocks, hidden->free_blocks, sizeof cx->free_blocks);
    coax__release(hidden, sizeof *hidden);
    hidden = NULL;
}

static void show(coax__context *cx, unsigned size_class) {
    cx->unpooled = hidden->unpooled;
    cx->free_blocks[size_class] = hidden->free_blocks[size_class];
}

static void hide(coax__context *cx, unsigned size_class) {
    cx->unpooled = COAX__COUNTING;
    hidden->free_blocks[size_class] = cx->free_blocks[size_class];
    cx->free_blocks[size_class] = NULL;
}

void *coax__take_counted(coax__context *cx, unsigned size_class) {
    show(cx, size_class);
    (cx->free_blocks[size_class] ? hits : misses)[size_class]++;
    void *block = coax__take_class(cx, size_class);
    hide(cx, size_class);
    return block;
}

void coax__give_counted(coax__context *cx, void *block, unsigned size_class) {
    show(cx, size_class);
    coax__give_class(cx, block, size_class);
    hide(cx, size_class);
}

void coax__count_large_block(void) { misses[COAX__SIZE_CLASSES]++; }

void coax_count_frames(void) {
    is_on = true;
    __atomic_store_n(&coax__is_observing, true, __ATOMIC_RELAXED);
    if (coax__thread_loop) coax__update_counting(&coax__thread_loop->cx);
}

void coax_read_frame_sizes(coax_frame_bucket buckets[COAX_FRAME_BUCKETS]) {
    for (unsigned i = 0; i < COAX_FRAME_BUCKETS; i++)
        buckets[i] = (coax_frame_bucket){i < COAX__SIZE_CLASSES ? coax__class_size(i) : SIZE_MAX,
                                         hits[i], misses[i]};
}

void coax_print_frame_sizes(void) {
    coax_frame_bucket buckets[COAX_FRAME_BUCKETS];
    coax_read_frame_sizes(buckets);
    coax__log("coax: frame sizes\n%10s %12s %12s", "bytes", "pool hits", "misses");
    for (const coax_frame_bucket *each = buckets; each < buckets + COAX_FRAME_BUCKETS; each++) {
        if (!each->hits && !each->misses) continue;
        if (each->size == SIZE_MAX) coax__log("%10s %12zu %12zu", "more", each->hits, each->misses);
        else coax__log("%10zu %12zu %12zu", each->size, each->hits, each->misses);
    }
}
