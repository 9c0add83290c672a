/* co_offload and co_parallel as translated code sees them. Part of abi.h. */
#ifndef COAX_ABI_THREAD_H
#define COAX_ABI_THREAD_H

/* At the top of a co_offload: gives a frame to fill in, then sends it off and starts a suspension.
 */
void *coax__offload_frame(coax__context *cx, const coax__site *site);
void coax__offload(coax__context *cx, void *frame);

/* At its end. The task goes on from this frame, with the pool thread's errno for a result. */
void *coax__homecoming_frame(coax__context *cx, const coax__site *site);
void coax__set_errno(int value);

/* A child of co_parallel that has not started is a frame on its thread's deque: this head, then the
 * arguments. The spawner pops it and makes the call itself. A thief resumes the frame, which enters
 * the spawning function just to make the same call. src/thread/deque.c has the protocol. */
typedef struct __attribute__((__may_alias__)) coax__child {
    const struct coax__child_site *site;
    coax_scope *scope;
    void *place; /* for its result */
} coax__child;

typedef struct coax__child_site {
    coax__site site;
    const coax__ending *ending;
    int is_in_loop; /* then the head is followed by the base of the block, which tells siblings */
} coax__child_site;

enum { COAX__CHILD_SIZE_MAX = 1 << 20 };

char *coax__open_deque(coax__context *cx);
int coax__announce_child(coax__context *cx); /* returns whether the deque is full */
int coax__reclaim_child(coax__context *cx, char *end);

/* Returns the block's base: its children will lie between there and the top. */
COAX__INLINE char *coax__enter_parallel(coax__context *cx) {
    char *base = cx->top;
    return COAX__UNLIKELY(!base) ? coax__open_deque(cx) : base;
}

/* Volatile, or gcc pairs the stores up in vector registers, which takes longer. */
COAX__INLINE void coax__describe_child(void *child, const coax__child_site *site, coax_scope *scope,
                                       void *place) {
    volatile coax__child *head = (coax__child *)child;
    head->site = site;
    head->scope = scope;
    head->place = place;
}

COAX__INLINE coax__word coax__top_tag(const coax__context *cx) {
    coax__word tag;
    __builtin_memcpy(&tag, cx->top - sizeof tag, sizeof tag);
    return tag;
}

/* Returns whether the block must now evict its children, to make room. */
COAX__INLINE int coax__push_child(coax__context *cx, void *child, size_t size) {
    char *top = (char *)child + size;
    __atomic_store_n(&cx->top, top, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return COAX__UNLIKELY((uintptr_t)top > __atomic_load_n(&cx->alarm, __ATOMIC_RELAXED)) &&
           coax__announce_child(cx);
}

/* Returns 0, and leaves the child where it is, if it has been stolen. */
COAX__INLINE int coax__pop_child(coax__context *cx, void *child, size_t size) {
    __atomic_store_n(&cx->top, (char *)child, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return !COAX__UNLIKELY((uintptr_t)child < __atomic_load_n(&cx->split, __ATOMIC_RELAXED)) ||
           coax__reclaim_child(cx, (char *)child + size);
}

/* A block's group is the scope that counts those of its children that are stolen or have become
 * tasks. These take it, or NULL if there has been no need of one yet, and return it. */

/* Empties the deque down to `base`, because the block suspends or has nothing more to pop. Children
 * that have not started become tasks that are ready, but can still be stolen. */
coax_scope *coax__evict_children(coax__context *cx, char *base, coax_scope *group);

/* As coax__detach_child, for one that was called on its parent's strand and in `scope`. */
coax_scope *coax__detach_popped_child(coax__context *cx, coax_scope *scope, coax_scope *group,
                                      const coax__ending *ending, void *place);

/* Leaves the spawning function after a resumed child has returned. */
void coax__finish_resumed_child(coax__context *cx, coax__word value);

#endif
