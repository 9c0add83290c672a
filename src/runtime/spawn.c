/* The two ends of a child task's life. Its outermost frame holds a word for its ending, then one
 * for the result's address if it stores one, then one for its index if its scope is a race. */
#include "runtime/spawn.h"

#include "runtime/frames.h"
#include "runtime/loop.h"

static inline size_t stack_size(size_t frames_size, const coax_scope *scope,
                                const coax__ending *ending) {
    return frames_size + (size_t)(1 + ending->stores_result + (scope->kind == COAX__RACE_SCOPE)) *
                             COAX__WORD_SIZE;
}

COAX__INLINE void adopt(coax__context *cx, coax__strand *child, coax_scope *scope,
                        const char *frames, size_t frames_size, const coax__ending *ending,
                        void *result, int race_index) {
    bool races = scope->kind == COAX__RACE_SCOPE;
    size_t size = stack_size(frames_size, scope, ending);
    coax__new_stack(cx, child, size, size);
    char *word = child->frame + frames_size;
    coax__copy_words(child->frame, frames, frames_size);
    *(coax__frame_header *)(void *)word = &ending->site;
    if (ending->stores_result) __builtin_memcpy(word += COAX__WORD_SIZE, &result, sizeof result);
    if (races) __builtin_memcpy(word + COAX__WORD_SIZE, &race_index, sizeof race_index);
    scope->children++;
}

static inline void return_to_parent(coax__context *cx, coax__strand *parent, coax_scope *scope) {
    cx->cursor = NULL;
    cx->strand = parent;
    cx->scope = scope;
    if (COAX__UNLIKELY(coax__loop_of(cx)->bouncing)) coax__start_bounce(cx);
}

/* The child owns the scopes that it has entered. One of co_parallel ran beside its group, not in
 * it, and has taken its parent's strand, which the scopes from there on still name. */
static void settle_owners(const coax__context *cx, coax__strand *parent, const coax_scope *scope) {
    coax__strand *child = cx->strand;
    coax_scope *inner = cx->scope;
    for (; inner != scope && inner != scope->parent; inner = inner->parent) inner->owner = child;
    for (; inner->owner == child; inner = inner->parent) inner->owner = parent;
}

/* Out of line, so that the usual case calls nothing and saves no registers. */
static COAX__OUT_OF_LINE void detach_any(coax__context *cx, coax__strand *parent, coax_scope *scope,
                                         const coax__ending *ending, void *result, int race_index) {
    if (COAX__HAS_DIAGNOSTICS) settle_owners(cx, parent, scope);
    adopt(cx, cx->strand, scope, cx->scratch, coax__spilled_size(cx), ending, result, race_index);
    return_to_parent(cx, parent, scope);
}

void coax__detach_child(coax__context *cx, coax__strand *parent, coax_scope *scope,
                        const coax__ending *ending, void *result, int race_index) {
    size_t run_size = coax__spilled_size(cx);
    size_t size = stack_size(run_size, scope, ending);
    if (COAX__UNLIKELY(!COAX__HAS_POOL || cx->scope != scope || scope->kind == COAX__RACE_SCOPE ||
                       size - 1 >= COAX__EXACT_SIZE_MAX ||
                       !cx->free_blocks[coax__size_class(size)])) {
        detach_any(cx, parent, scope, ending, result, race_index);
        return;
    }
    adopt(cx, cx->strand, scope, cx->scratch, run_size, ending, result, 0);
    return_to_parent(cx, parent, scope);
}

coax__strand *coax__start_child(coax__context *cx, coax_scope *scope, const char *frame,
                                size_t frame_size, const coax__ending *ending, void *result) {
    coax__strand *child = coax__take(cx, sizeof *child, COAX__WORD_SIZE);
    child->scope = scope;
    adopt(cx, child, scope, frame, frame_size, ending, result, (int)scope->started++);
    coax__make_ready(child, 0);
    return child;
}

static int64_t signed_result(const coax__ending *ending, coax__word value) {
    union {
        coax__word word;
        int8_t byte;
        int16_t half;
        int32_t single;
        int64_t whole;
    } result = {.word = value};
    switch (ending->result_size) {
    case sizeof result.byte: return result.byte;
    case sizeof result.half: return result.half;
    case sizeof result.single: return result.single;
    default: return result.whole;
    }
}

static void store(const coax__context *cx, const coax__ending *ending, void *result,
                  coax__word value) {
    size_t size = ending->result_size;
    const void *source = size <= sizeof value ? (const void *)&value : cx->scratch;
    if (ending->convert) ending->convert(result, ending->to_type, source, ending->from_type);
    else if (COAX__FAVOURS_SPEED && size == sizeof value)
        __builtin_memcpy(result, &value, sizeof value);
    else if (COAX__FAVOURS_SPEED && size == sizeof(int))
        __builtin_memcpy(result, &value, sizeof(int));
    else __builtin_memcpy(result, source, size);
}

void coax__deliver_result(coax__context *cx, const coax__ending *ending, void *result,
                          coax__word value) {
    if (ending->stores_result) store(cx, ending, result, value);
    if (ending->fails_fast) {
        int64_t error = signed_result(ending, value);
        if (error < 0) coax__child_failed(cx->scope, &ending->site, error);
    } else if (!ending->stores_result && ending->from_type == COAX__INT) {
        int error;
        __builtin_memcpy(&error, &value, sizeof error);
        if (error < 0) coax__report_unhandled(cx->scope, &ending->site, error);
    }
}

void coax__child_failed(coax_scope *scope, const coax__site *spawn, int64_t error) {
    /* The losers of a race are expected to fail, and an earlier error is the one to return. */
    if (scope->decided || scope->failure) coax__report_unhandled(scope, spawn, (int)error);
    else coax__fail_scope(scope, error);
}

static inline char *retire(coax__context *cx) {
    coax_scope *scope = cx->scope; /* the child has left all of its own */
    coax__strand *strand = cx->strand;
    cx->strand = NULL;
    coax__count_out_child(scope);
    coax__free_stack(cx, strand);
    coax__give(cx, strand, sizeof *strand, COAX__WORD_SIZE);
    return NULL;
}

static COAX__OUT_OF_LINE char *deliver_and_retire(coax__context *cx, const char *frame,
                                                  coax__word value) {
    const coax__ending *ending = (const coax__ending *)coax__site_of(frame);
    void *result = NULL;
    if (ending->stores_result) __builtin_memcpy(&result, frame += COAX__WORD_SIZE, sizeof result);
    coax__deliver_result(cx, ending, result, value);
    if (cx->scope->kind == COAX__RACE_SCOPE) {
        int race_index;
        __builtin_memcpy(&race_index, frame + COAX__WORD_SIZE, sizeof race_index);
        coax__win_race(cx->scope, race_index);
    }
    return retire(cx);
}

char *coax__child_ended(coax__context *cx, char *frame, coax__word value) {
    const coax__ending *ending = (const coax__ending *)coax__site_of(frame);
    if (!COAX__FAVOURS_SPEED || ending->result_size || cx->scope->kind == COAX__RACE_SCOPE)
        return deliver_and_retire(cx, frame, value);
    return retire(cx);
}
