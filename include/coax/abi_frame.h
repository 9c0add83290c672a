/* Saving and resuming frames. Part of abi.h. */
#ifndef COAX_ABI_FRAME_H
#define COAX_ABI_FRAME_H

COAX__COLD void coax__grow_scratch(coax__context *cx, size_t size);
COAX__COLD char *coax__continue_later(coax__context *cx, char *frame, coax__word value);

/* Returns where a function that found the stack too deep saves its arguments. */
COAX__COLD void *coax__bounce(coax__context *cx, size_t frame_size);

COAX__INLINE uintptr_t coax__stack_pointer(void) {
    /* The portable builtin costs every caller a frame pointer. */
#if defined(__x86_64__) && !defined(__ILP32__)
    uintptr_t pointer;
    __asm__("{mov %%rsp, %0|mov %0, rsp}" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)__builtin_frame_address(0);
#endif
}

COAX__INLINE int coax__too_deep(const coax__context *cx) {
    return (int)COAX__UNLIKELY(coax__stack_pointer() < cx->stack_limit);
}

COAX__INLINE int coax__suspending(const coax__context *cx) {
    return (int)COAX__UNLIKELY(cx->cursor);
}

COAX__INLINE const coax__site *coax__site_of(const char *frame) {
    return *(const coax__frame_header *)(const void *)frame;
}

/* Adds a frame to the suspension under way. */
COAX__INLINE void *coax__spill(coax__context *cx, size_t frame_size) {
    char *frame = cx->cursor;
    if (COAX__UNLIKELY(frame + frame_size > cx->scratch_end)) {
        coax__grow_scratch(cx, frame_size);
        frame = cx->cursor;
    }
    cx->cursor = frame + frame_size;
    return frame;
}

/* The same, but a loop that stops where it stopped before updates its frame where it lies. */
COAX__INLINE void *coax__save(coax__context *cx, coax__resumption *resumed, uint32_t state,
                              size_t frame_size) {
    if (resumed && resumed->state == state) return resumed->rest = resumed->frame;
    return coax__spill(cx, frame_size);
}

COAX__INLINE void *coax__restore(coax__resumption *resumed, size_t frame_size) {
    resumed->rest = resumed->frame + frame_size;
    return resumed->frame;
}

COAX__INLINE coax__resumption *coax__take_resumption(coax__context *cx) {
    coax__resumption *resumed = cx->resuming;
    if (COAX__UNLIKELY(resumed)) cx->resuming = 0;
    return resumed;
}

COAX__INLINE coax__word coax__pack(coax__context *cx, const void *result, size_t size) {
    coax__word value = 0;
    if (size <= sizeof value) {
        __builtin_memcpy(&value, result, size);
        return value;
    }
    if (size > (size_t)(cx->scratch_end - cx->scratch)) coax__grow_scratch(cx, size);
    __builtin_memcpy(cx->scratch, result, size);
    return value;
}

COAX__INLINE void coax__unpack(const coax__context *cx, coax__word value, void *result,
                               size_t size) {
    if (size <= sizeof value) __builtin_memcpy(result, &value, size);
    else __builtin_memcpy(result, cx->scratch, size);
}

/* Hands a result to the caller's frame. Compilers make this a jump; where they do not, the depth
 * check bounds the stack. */
COAX__INLINE char *coax__continue(coax__context *cx, char *frame, coax__word value) {
    if (coax__too_deep(cx)) return coax__continue_later(cx, frame, value);
    return coax__site_of(frame)->resume(cx, frame, value);
}

#endif
