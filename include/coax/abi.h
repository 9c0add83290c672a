/* What translated code shares with the runtime. Nothing here is API; docs/internals.md explains it.
 *
 * An async function takes a context as its last parameter and runs like any C function. To suspend,
 * the innermost function sets the context's cursor. Each function on the way out then sees it,
 * writes its frame at the cursor and returns, and the scheduler moves that run of frames onto the
 * task's frame stack:
 *
 *     task->frame -> [ site | live values ][ site | live values ] ... [ ending | result address ]
 *                      innermost function    its caller                 what the spawn asked for
 *
 * Nobody holds the address of a frame, so frames may move. Objects whose address is held across a
 * suspension live in pool blocks instead, and frames point to them. */
#ifndef COAX_ABI_H
#define COAX_ABI_H

#include <stddef.h>
#include <stdint.h>

#include <coax/abi_platform.h>

#define COAX__COLD __attribute__((__cold__))
#define COAX__UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Renamed whenever anything in this file changes, so that stale objects fail to link. */
extern const char coax__abi_1;

typedef struct coax_task coax_task;
typedef struct coax_scope coax_scope;
typedef struct coax__context coax__context;

/* A result on its way to the frame that awaited it. A larger one travels in the scratch area. */
typedef uint64_t coax__word;

/* Runs the frame, and then its callers for as long as they finish. Returns the innermost frame left
 * on the task's stack, or NULL if the task has ended. */
typedef char *coax__resume_function(coax__context *cx, char *frame, coax__word value);

typedef struct coax__function {
    const char *abi, *name, *file;
} coax__function;

/* A place where a function can be suspended. Every frame starts with a pointer to one. */
typedef struct coax__site {
    coax__resume_function *resume;
    const coax__function *function;
    uint32_t line, state, frame_size;
} coax__site;

typedef const coax__site *__attribute__((__may_alias__)) coax__frame_header;

typedef struct coax__link {
    struct coax__link *next, *prev;
} coax__link;

/* An entry of the run queue, of a wait list or of the timer wheel: never two at once. */
typedef struct coax__node {
    coax__link link;
    union {
        coax__word result; /* in the run queue */
        void *data;        /* in a wait list */
        uint64_t due;      /* in the timer wheel */
    } u;
} coax__node;

/* A task that has suspended at least once. One cache line. */
typedef struct coax__strand {
    coax__node node;
    coax__link in_scope; /* among the waits that cancelling `scope` interrupts */
    char *frame;
    coax_scope *scope;
    uint32_t room_words; /* unused part of the frame stack, below `frame` */
    uint32_t stack_class;
} coax__strand;

typedef struct coax__queue {
    coax__link *head, **tail;
    struct coax__loop *loop;
} coax__queue;

struct coax_scope {
    int status; /* 0, or why it is cancelled */
    uint8_t kind, expired, decided, reported;
    coax_scope *parent;
    coax__queue *queue; /* where its tasks go when they are ready */
    const void *origin; /* NULL unless it is inside a stolen task */
    size_t children;
    coax__strand *joiner;
    coax__link waits, inner_scopes, in_parent;
    coax__node timer; /* link.next is NULL unless armed */
    int64_t failure;  /* of the first fail-fast child */
    int *winner;
    uint32_t started, strikes;
    coax__strand *owner; /* the task that entered it, once that has suspended; else NULL */
};

enum { COAX__PLAIN_SCOPE, COAX__SHIELD_SCOPE, COAX__RACE_SCOPE, COAX__GUEST_SCOPE };

enum {
    COAX__EXACT_SIZE_MAX = 128, /* up to here there is a size class for every multiple of 8 */
    COAX__POOLED_SIZE_MAX = 16384,
    COAX__POOLED_ALIGNMENT_MAX = 64
};

/* The part of a thread's state that translated code reaches without a call. */
struct coax__context {
    uintptr_t stack_limit;
    char *resuming;       /* the frame that the function now being called is to go on from */
    coax__word delivered; /* and the result that it was waiting for */
    char *cursor;         /* NULL unless a suspension is under way */
    char *scratch;
    size_t scratch_size;
    coax__strand *strand; /* NULL in a child that has not suspended yet */
    coax__queue *queue;   /* the scope's, without the wait for two loads */
    coax_scope *scope;

    /* For crash traces, and stale except as src/debug/crash/chain.c reads it. */
    char *resumed; /* the frame last resumed of a function that can recur */

    int fuel; /* operations left before an always-ready task must yield */
    int unpooled;
    void *free_blocks[COAX__SIZE_CLASSES];

    /* The deque of co_parallel. Thieves look at these atomics, so they are kept apart. */
    __attribute__((__aligned__(COAX__CACHE_LINE))) char *top; /* NULL until there is a deque */
    uintptr_t split, alarm; /* a pop below the first, or a push above the second, makes a call */

    /* Other threads write these, so they have a cache line of their own. */
    __attribute__((__aligned__(COAX__CACHE_LINE))) void *inbox; /* atomic */
    int ringers;  /* atomic: senders that may still touch this loop */
    _Bool asleep; /* atomic */
};

#include <coax/abi_pool.h>

#include <coax/abi_frame.h>

#include <coax/abi_task.h>

#include <coax/abi_thread.h>

#endif
