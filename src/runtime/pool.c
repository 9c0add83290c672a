/* Blocks are carved from spans that each hold one size class. Nothing is counted when a block is
 * taken or given: a trim counts the free ones afterwards, and returns the spans that hold no other.
 * Under the program's own allocator there are no spans, and each block is asked for singly. */
#include "runtime/pool.h"

#include "runtime/hooks.h"

#include <coax/clock.h>

enum {
    SPAN_HEADER_SIZE = COAX__POOLED_ALIGNMENT_MAX,
    BATCH_SIZE = 4096, /* carved at a time, so that a span's pages are touched only when needed */
    SPANS_KEPT = 16,
    TRIM_TIME_SHARE = 100, /* trimming takes at most one part in this many */
    TRIM_SECONDS_MAX = 30, /* between trims even so, since one may only have been descheduled */
};

struct coax__span {
    struct coax__span *next;
    unsigned size_class;
    size_t carved, found_free; /* in blocks */
};

static void *next_free(const void *block) {
    void *next;
    __builtin_memcpy(&next, block, sizeof next);
    return next;
}

static struct coax__span *span_of(void *block) {
    return (void *)((char *)block - (uintptr_t)block % COAX__SPAN_SIZE);
}

void coax__init_pool(struct coax__loop *loop) {
    loop->cx.unpooled = coax__memory_is_watched();
    loop->pool.trim_at = COAX_NEVER;
    loop->pool.trim_interval = COAX_SECOND;
}

static struct coax__span *add_span(struct coax__pool *pool, unsigned size_class) {
    struct coax__span *span;
    while (!(span = coax__map_span())) coax__out_of_memory(COAX__SPAN_SIZE);
    *span = (struct coax__span){.next = pool->spans, .size_class = size_class};
    pool->span_count++;
    return pool->spans = pool->carving[size_class] = span;
}

static size_t class_alignment(size_t size) {
    size_t lowest_bit = size & -size;
    return lowest_bit < COAX__POOLED_ALIGNMENT_MAX ? lowest_bit : COAX__POOLED_ALIGNMENT_MAX;
}

void *coax__take_large(coax__context *cx, size_t size, size_t alignment) {
    if (coax__is_counting(cx)) coax__count_large_block();
    return coax__allocate(size, alignment);
}

void coax__give_unpooled(coax__context *cx, void *block, unsigned size_class) {
    if (coax__is_counting(cx)) coax__give_counted(cx, block, size_class);
    else coax__release(block, coax__class_size(size_class));
}

void *coax__refill(coax__context *cx, unsigned size_class) {
    if (coax__is_counting(cx)) return coax__take_counted(cx, size_class);
    size_t size = coax__class_size(size_class);
    if (cx->unpooled || coax__has_own_allocator())
        return coax__allocate(size, class_alignment(size));

    struct coax__pool *pool = &coax__loop_of(cx)->pool;
    struct coax__span *span = pool->carving[size_class];
    size_t capacity = (COAX__SPAN_SIZE - SPAN_HEADER_SIZE) / size;
    if (!span || span->carved == capacity) span = add_span(pool, size_class);

    size_t count = size < BATCH_SIZE ? BATCH_SIZE / size : 1;
    if (count > capacity - span->carved) count = capacity - span->carved;
    char *first = (char *)span + SPAN_HEADER_SIZE + span->carved * size;
    span->carved += count;
    while (--count) coax__give_to_pool(cx, first + count * size, size_class);
    return first;
}

void coax__plan_trim(struct coax__pool *pool, int64_t now) {
    if (pool->span_count > SPANS_KEPT && pool->trim_at == COAX_NEVER)
        pool->trim_at = now + pool->trim_interval;
}

static bool is_unused(const struct coax__span *span) { return span->found_free == span->carved; }

static void forget_blocks_of_unused_spans(coax__context *cx, unsigned size_class) {
    void *block = cx->free_blocks[size_class];
    for (void *counted = block; counted; counted = next_free(counted))
        span_of(counted)->found_free++;
    cx->free_blocks[size_class] = NULL;
    for (void *next; block; block = next) {
        next = next_free(block);
        if (!is_unused(span_of(block))) coax__give_class(cx, block, size_class);
    }
}

static void remove_span(struct coax__pool *pool, struct coax__span **place) {
    struct coax__span *span = *place;
    *place = span->next;
    if (pool->carving[span->size_class] == span) pool->carving[span->size_class] = NULL;
    pool->span_count--;
    coax__unmap_span(span);
}

void coax__trim_pool(struct coax__loop *loop) {
    struct coax__pool *pool = &loop->pool;
    int64_t start = coax_now();
    for (unsigned size_class = 0; size_class < COAX__SIZE_CLASSES; size_class++)
        forget_blocks_of_unused_spans(&loop->cx, size_class);
    for (struct coax__span **place = &pool->spans; *place;) {
        if (is_unused(*place)) {
            remove_span(pool, place);
        } else {
            (*place)->found_free = 0;
            place = &(*place)->next;
        }
    }
    int64_t pause = (coax_now() - start) * TRIM_TIME_SHARE;
    if (pause > TRIM_SECONDS_MAX * COAX_SECOND) pause = TRIM_SECONDS_MAX * COAX_SECOND;
    pool->trim_interval = pause > COAX_SECOND ? pause : COAX_SECOND;
    pool->trim_at = COAX_NEVER;
}

void coax__destroy_pool(struct coax__loop *loop) {
    while (loop->pool.spans) remove_span(&loop->pool, &loop->pool.spans);
    if (!coax__has_own_allocator()) return;
    for (unsigned size_class = 0; size_class < COAX__SIZE_CLASSES; size_class++)
        while (loop->cx.free_blocks[size_class])
            coax__release(coax__take_class(&loop->cx, size_class), coax__class_size(size_class));
}
