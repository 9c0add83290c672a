/* Saving and resuming frames. Part of abi.h. */
#ifndef COAX_ABI_FRAME_H
#define COAX_ABI_FRAME_H

/* Makes room for `size` more bytes, and returns how many are in use. */
COAX__COLD size_t coax__grow_scratch(coax__context *cx, size_t size);
COAX__COLD char *coax__continue_later(coax__context *cx, char *frame, coax__word value);

/* Adds a frame for the site to the suspension under way, and returns it to be filled in. */
void *coax__save(coax__context *cx, const coax__site *site);

/* The same for a function that found the stack too deep, which also starts the suspension. */
COAX__COLD void *coax__bounce(coax__context *cx, const coax__site *site);

/* Ends a resume function: `frame` has been used up, and its function has suspended or finished. */
char *coax__carry_on(coax__context *cx, char *frame, coax__word value);

COAX__INLINE int coax__too_deep(const coax__context *cx) {
    return coax__stack_pointer() < cx->stack_limit;
}

COAX__INLINE const coax__site *coax__site_of(const char *frame) {
    return *(const coax__frame_header *)(const void *)frame;
}

COAX__INLINE coax__word coax__pack(coax__context *cx, const void *result, size_t size) {
    coax__word value = 0;
    if (size <= sizeof value) {
        __builtin_memcpy(&value, result, size);
        return value;
    }
    if (size > cx->scratch_size) coax__grow_scratch(cx, size);
    __builtin_memcpy(cx->scratch, result, size);
    return value;
}

/* Hands a result to the caller's frame. Compilers make this a jump; where they do not, the depth
 * check bounds the stack. */
COAX__INLINE char *coax__continue(coax__context *cx, char *frame, coax__word value) {
    if (COAX__UNLIKELY(coax__too_deep(cx))) return coax__continue_later(cx, frame, value);
    return coax__site_of(frame)->resume(cx, frame, value);
}

COAX__INLINE size_t coax__spilled_size(const coax__context *cx) {
    return (size_t)((uintptr_t)cx->cursor - (uintptr_t)cx->scratch);
}

/* Returns `spilled`, which the caller then need not keep in a saved register. */
COAX__INLINE size_t coax__make_room(coax__context *cx, size_t spilled, size_t size) {
    return COAX__UNLIKELY(spilled + size > cx->scratch_size) ? coax__grow_scratch(cx, size)
                                                             : spilled;
}

COAX__INLINE void *coax__spill_at(coax__context *cx, size_t spilled, size_t size) {
    char *frames = cx->scratch + spilled;
    cx->cursor = frames + size;
    return frames;
}

/* Adds that many bytes of frames to the suspension under way. */
COAX__INLINE void *coax__spill(coax__context *cx, size_t size) {
    return coax__spill_at(cx, coax__make_room(cx, coax__spilled_size(cx), size), size);
}

/* Passes between a resume function and the copy of the body that is inlined in it. */
typedef struct coax__resumption {
    coax__word value;
    char *rest; /* the innermost frame that is not used up */
    int has_suspended;
} coax__resumption;

#endif
