/* The rare paths of suspension: outgrowing the scratch area or a frame stack, and bouncing. */
#include "runtime/frames.h"

#include "runtime/loop.h"
#include "runtime/task.h"

enum { TIGHT_STACK_MAX = 1024 }; /* a larger one grows with room to spare */

const char coax__abi_1 = 1;

void coax__free_scratch(coax__context *cx) { coax__release(cx->scratch, cx->scratch_size); }

size_t coax__grow_scratch(coax__context *cx, size_t size) {
    size_t used = cx->cursor ? coax__spilled_size(cx) : 0;
    size_t capacity = 2 * ((used + size + COAX__WORD_SIZE - 1) & -(size_t)COAX__WORD_SIZE);
    char *scratch = coax__allocate(capacity, COAX__WORD_SIZE);
    if (cx->scratch) {
        __builtin_memcpy(scratch, cx->scratch, used);
        coax__free_scratch(cx);
    }
    cx->scratch = scratch;
    cx->scratch_size = capacity;
    if (cx->cursor) cx->cursor = scratch + used;
    return used;
}

char *coax__resize_stack(coax__context *cx, coax__strand *strand, char *rest, size_t run_size) {
    size_t capacity = coax__class_size(strand->stack_class);
    size_t rest_size = (size_t)(coax__stack_block(strand) + capacity - rest);
    size_t needed = rest_size + run_size;
    if (COAX__HAS_POOL && needed <= capacity && needed > capacity / 4) return rest;
    if (COAX__HAS_POOL && needed > TIGHT_STACK_MAX) needed += needed / 2;

    coax__strand old = *strand;
    coax__new_stack(cx, strand, needed, rest_size);
    __builtin_memcpy(strand->frame, rest, rest_size);
    coax__free_stack(cx, &old);
    return strand->frame;
}

/* Children unwind before their parents, so this order is the one they would have run in. */
void coax__start_bounce(coax__context *cx) {
    struct coax__loop *loop = coax__loop_of(cx);
    coax__strand *strand = coax__suspend(cx);
    strand->node.u.result = 0;
    strand->node.link.next = *loop->bounce_tail;
    *loop->bounce_tail = &strand->node.link;
    loop->bounce_tail = &strand->node.link.next;
    loop->bouncing = true;
}

void coax__push_frame(coax__context *cx, coax__strand *strand, const char *frame, size_t size) {
    if (size > (size_t)strand->room_words * COAX__WORD_SIZE)
        coax__resize_stack(cx, strand, strand->frame, size);
    strand->frame -= size;
    strand->room_words -= (uint32_t)(size / COAX__WORD_SIZE);
    coax__copy_words(strand->frame, frame, size);
}

void *coax__save(coax__context *cx, const coax__site *site) {
    return coax__with_header(coax__spill(cx, site->frame_size), site);
}

void *coax__bounce(coax__context *cx, const coax__site *site) {
    if (cx == &coax__capturing)
        return coax__with_header(coax__capture_frame(site->frame_size), site);
    coax__start_bounce(cx);
    return coax__save(cx, site);
}

char *coax__carry_on(coax__context *cx, char *frame, coax__word value) {
    char *rest = frame + coax__site_of(frame)->frame_size;
    return cx->cursor ? rest : coax__continue(cx, rest, value);
}

char *coax__continue_later(coax__context *cx, char *frame, coax__word value) {
    coax__start_bounce(cx);
    cx->strand->node.u.result = value;
    return frame;
}
