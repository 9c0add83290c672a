/* A task's frame stack: one pool block, filled from its end, that moves when it is outgrown. */
#ifndef COAX_RUNTIME_FRAMES_H
#define COAX_RUNTIME_FRAMES_H

#include "platform/platform.h"

#include <coax/abi.h>

enum {
    COAX__WORD_SIZE = sizeof(coax__word),
    COAX__SHORT_RUN_MAX = 4 * COAX__WORD_SIZE,
    /* Unused room that a frame stack may always keep. In an arena, shrinking would gain nothing. */
    COAX__SLACK_MAX = COAX__HAS_POOL ? 256 : INT32_MAX,
};

/* For short runs: their words are still on their way to the cache, and memcpy's wide loads would
 * wait for them. */
static inline void coax__copy_words(char *to, const char *from, size_t size) {
    typedef coax__word __attribute__((may_alias)) any_word;
    if (!COAX__FAVOURS_SPEED) {
        __builtin_memcpy(to, from, size);
        return;
    }
    for (size_t at = 0; at < size; at += COAX__WORD_SIZE)
        *(volatile any_word *)(void *)(to + at) = *(const any_word *)(const void *)(from + at);
}

static inline bool coax__is_pooled_class(unsigned size_class) {
    return COAX__HAS_POOL && size_class < COAX__SIZE_CLASSES;
}

/* An arena keeps each size apart, so stacks come in few. driver/arena_report.c counts on these. */
static inline size_t coax__arena_stack_size(size_t size) {
    return size <= COAX__SHORT_RUN_MAX ? size : 1U << (32 - __builtin_clz((uint32_t)size - 1));
}

/* Gives the task a stack of at least `capacity` bytes whose last `used` bytes are its frames. */
static inline void coax__new_stack(coax__context *cx, coax__strand *strand, size_t capacity,
                                   size_t used) {
    unsigned size_class =
        coax__size_class(COAX__HAS_POOL ? capacity : coax__arena_stack_size(capacity));
    capacity = coax__class_size(size_class);
    char *block = coax__is_pooled_class(size_class)
                      ? coax__take_class(cx, size_class)
                      : coax__take_unpooled(cx, capacity, COAX__WORD_SIZE);
    strand->stack_class = size_class;
    strand->frame = block + capacity - used;
    strand->room_words = (uint32_t)((capacity - used) / COAX__WORD_SIZE);
}

static inline char *coax__stack_block(const coax__strand *strand) {
    return strand->frame - (size_t)strand->room_words * COAX__WORD_SIZE;
}

static inline void coax__free_stack(coax__context *cx, const coax__strand *strand) {
    char *block = coax__stack_block(strand);
    if (coax__is_pooled_class(strand->stack_class))
        coax__give_class(cx, block, strand->stack_class);
    else coax__release(block, coax__class_size(strand->stack_class));
}

static inline void *coax__with_header(void *frame, const coax__site *site) {
    *(coax__frame_header *)frame = site;
    return frame;
}

/* Whether the site is a task's last, which tells where it was started. */
static inline _Bool coax__is_ending(const coax__site *site) { return !site->frame_size; }

/* Puts a frame on top of a suspended task's stack. */
void coax__push_frame(coax__context *cx, coax__strand *strand, const char *frame, size_t size);

/* Starts a suspension after which the task goes on at once, on a fresh native stack. */
COAX__COLD void coax__start_bounce(coax__context *cx);

void coax__free_scratch(coax__context *cx);

/* Returns where `rest` is now, with room for `run_size` more bytes below it. */
char *coax__resize_stack(coax__context *cx, coax__strand *strand, char *rest, size_t run_size);

/* Ends a suspension: puts its run of frames on top of `rest`, what is left of the task's stack. */
COAX__INLINE void coax__commit_frames(coax__context *cx, coax__strand *strand, char *rest) {
    size_t run_size = coax__spilled_size(cx);
    size_t room_after = (size_t)(rest - coax__stack_block(strand)) - run_size;
    if (COAX__UNLIKELY(room_after > COAX__SLACK_MAX)) { /* or negative */
        rest = coax__resize_stack(cx, strand, rest, run_size);
        room_after = (size_t)(rest - coax__stack_block(strand)) - run_size;
    }
    strand->frame = rest - run_size;
    strand->room_words = (uint32_t)(room_after / COAX__WORD_SIZE);
    cx->cursor = NULL;
    if (run_size <= COAX__SHORT_RUN_MAX || !COAX__FAVOURS_SPEED)
        coax__copy_words(strand->frame, cx->scratch, run_size);
    else __builtin_memcpy(strand->frame, cx->scratch, run_size);
}

#endif
