/* A name is one more frame at the bottom of its task's stack, so a task without one pays nothing.
 * Frames can be rearranged only while they are saved, and a bounce sees to that. */
#include "debug/chain.h"

#include <coax/debug.h>

#include <string.h>

enum { SMALLEST = 32, LARGEST = 256 };

static char *pass_on(coax__context *cx, char *frame, coax__word value) {
    return coax__carry_on(cx, frame, value);
}

static const coax__site name_sites[] = {
    {pass_on, &coax__naming, 0, 0, SMALLEST},
    {pass_on, &coax__naming, 0, 0, 2 * SMALLEST},
    {pass_on, &coax__naming, 0, 0, 4 * SMALLEST},
    {pass_on, &coax__naming, 0, 0, LARGEST},
};

/* The task's first frame is this one, and its second the new name. */
static char *move_name_down(coax__context *cx, char *frame, coax__word value) {
    coax__strand *strand = cx->strand;
    const char *name = coax__next_frame(frame);
    const char *callers = coax__next_frame(name);
    const char *ending = coax__ending_frame(callers);
    const char *old_name = coax__task_name(callers);
    size_t name_size = (size_t)(callers - name);
    size_t callers_size = (size_t)((old_name ? old_name - COAX__WORD_SIZE : ending) - callers);
    size_t ending_size =
        (size_t)(coax__stack_block(strand) + coax__class_size(strand->stack_class) - ending);

    coax__strand old = *strand;
    size_t size = callers_size + name_size + ending_size;
    coax__new_stack(cx, strand, size, size);
    memcpy(strand->frame, callers, callers_size);
    memcpy(strand->frame + callers_size, name, name_size);
    memcpy(strand->frame + callers_size + name_size, ending, ending_size);
    coax__free_stack(cx, &old);
    return coax__continue(cx, strand->frame, value);
}

co_async void coax_name_task(const char *name) {
    static const coax__function function = {&coax__abi_1, "coax_name_task", __FILE__};
    static const coax__site first = {move_name_down, &function, __LINE__, 0, COAX__WORD_SIZE};
    size_t length = strnlen(name, LARGEST - COAX__WORD_SIZE - 1);
    const coax__site *site = name_sites;
    while (COAX__WORD_SIZE + length >= site->frame_size) site++;
    coax__start_bounce(coax__cx);
    coax__save(coax__cx, &first);
    char *copy = (char *)coax__save(coax__cx, site) + COAX__WORD_SIZE;
    memcpy(copy, name, length);
    copy[length] = '\0';
}
