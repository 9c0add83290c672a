/* The two ends of a child task's life. Its outermost frame holds a word for its ending, then one
 * for the result's address if it stores one, then one for its index if its scope is a race. */
#include "runtime/spawn.h"

#include "runtime/frames.h"
#include "runtime/loop.h"

static inline size_t stack_size(size_t frames_size, const coax__ending *ending, bool races) {
    return frames_size + ((size_t)1 + ending->stores_result + races) * COAX__WORD_SIZE;
}

/* Returns the last word that it wrote. */
COAX__INLINE char *fill_stack(char *stack, const char *frames, size_t frames_size,
                              const coax__ending *ending, void *result) {
    char *word = coax__with_header(stack + frames_size, &ending->site);
    if (ending->stores_result) __builtin_memcpy(word += COAX__WORD_SIZE, &result, sizeof result);
    coax__copy_words(stack, frames, frames_size);
    return word;
}

COAX__INLINE void adopt(coax__context *cx, coax__strand *child, coax_scope *scope,
                        const char *frames, size_t frames_size, const coax__ending *ending,
                        void *result, int race_index) {
    bool races = scope->kind == COAX__RACE_SCOPE;
    size_t size = stack_size(frames_size, ending, races);
    coax__new_stack(cx, child, size, size);
    char *word = fill_stack(child->frame, frames, frames_size, ending, result);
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
 * it. */
static void settle_owners(const coax__context *cx, const coax_scope *scope) {
    for (coax_scope *inner = cx->scope; inner != scope && inner != scope->parent;
         inner = inner->parent)
        inner->owner = cx->strand;
}

/* These two are out of line, so that the usual case calls nothing and saves no registers. */
static COAX__OUT_OF_LINE void settle_and_return(coax__context *cx, coax__strand *parent,
                                                coax_scope *scope) {
    if (COAX__HAS_DIAGNOSTICS) settle_owners(cx, scope);
    return_to_parent(cx, parent, scope);
}

static COAX__OUT_OF_LINE void detach_any(coax__context *cx, coax__strand *parent, coax_scope *scope,
                                         const coax__ending *ending, void *result, int race_index) {
    adopt(cx, cx->strand, scope, cx->scratch, coax__spilled_size(cx), ending, result, race_index);
    settle_and_return(cx, parent, scope);
}

void coax__detach_child(coax__context *cx, coax__strand *parent, coax_scope *scope,
                        const coax__ending *ending, void *result, int race_index) {
    size_t run_size = coax__spilled_size(cx);
    size_t size = stack_size(run_size, ending, false);
    unsigned size_class = (unsigned)(size / COAX__WORD_SIZE - 1);
    if (COAX__UNLIKELY(!COAX__HAS_POOL || size > COAX__EXACT_SIZE_MAX ||
                       scope->kind == COAX__RACE_SCOPE || !cx->free_blocks[size_class])) {
        detach_any(cx, parent, scope, ending, result, race_index);
        return;
    }
    char *stack = coax__take_class(cx, size_class);
    coax__strand *child = cx->strand;
    child->frame = stack;
    child->room_words = 0;
    child->stack_class = size_class;
    fill_stack(stack, cx->scratch, run_size, ending, result);
    scope->children++;
    if (COAX__UNLIKELY(cx->scope != scope)) settle_and_return(cx, parent, scope);
    else return_to_parent(cx, parent, scope);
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

static COAX__OUT_OF_LINE char *free_any(coax__context *cx, coax__strand *strand) {
    coax__free_stack(cx, strand);
    coax__give(cx, strand, sizeof *strand, COAX__WORD_SIZE);
    return NULL;
}

COAX__INLINE char *retire(coax__context *cx) {
    coax__strand *strand = cx->strand;
    cx->strand = NULL;
    coax__count_out_child(cx->scope); /* the child has left all of its own */
    if (COAX__UNLIKELY(!coax__is_pooled_class(strand->stack_class) || cx->unpooled))
        return free_any(cx, strand);
    coax__give_to_pool(cx, coax__stack_block(strand), strand->stack_class);
    coax__give_to_pool(cx, strand, coax__size_class(sizeof *strand));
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

/* Whether the result is a word or an int that only has to be copied, and is no error. */
static inline bool is_plain(const coax__ending *ending, coax__word value) {
    int as_int;
    __builtin_memcpy(&as_int, &value, sizeof as_int);
    return !ending->convert && (ending->result_size == sizeof as_int
                                    ? as_int >= 0
                                    : ending->result_size == sizeof value && (int64_t)value >= 0);
}

char *coax__child_ended(coax__context *cx, char *frame, coax__word value) {
    const coax__ending *ending = (const coax__ending *)coax__site_of(frame);
    if (!COAX__FAVOURS_SPEED || COAX__UNLIKELY(cx->scope->kind == COAX__RACE_SCOPE))
        return deliver_and_retire(cx, frame, value);
    if (!ending->result_size) return retire(cx);
    if (!is_plain(ending, value)) return deliver_and_retire(cx, frame, value);
    if (ending->stores_result) {
        void *result;
        __builtin_memcpy(&result, frame + COAX__WORD_SIZE, sizeof result);
        if (ending->result_size == sizeof value) __builtin_memcpy(result, &value, sizeof value);
        else __builtin_memcpy(result, &value, sizeof(int));
    }
    return retire(cx);
}
