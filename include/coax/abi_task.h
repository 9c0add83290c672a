/* Scopes, spawns and lazy tasks as translated code sees them. Part of abi.h. */
#ifndef COAX_ABI_TASK_H
#define COAX_ABI_TASK_H

/* Circular lists, whose head is a link like any other */

COAX__INLINE void coax__list_init(coax__link *list) { list->next = list->prev = list; }

COAX__INLINE _Bool coax__has_entries(const coax__link *list) { return list->next != list; }

COAX__INLINE void coax__list_append(coax__link *list, coax__link *entry) {
    coax__link *last = list->prev;
    entry->next = list;
    entry->prev = last;
    last->next = entry;
    list->prev = entry;
}

COAX__INLINE void coax__list_remove(const coax__link *entry) {
    coax__link *next = entry->next;
    coax__link *prev = entry->prev;
    prev->next = next;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes lists for run queues */
    next->prev = prev;
}

/* Moves the entries of `others`, which has some, and leaves its head as garbage. */
COAX__INLINE void coax__list_append_all(coax__link *list, const coax__link *others) {
    others->next->prev = list->prev;
    list->prev->next = others->next;
    others->prev->next = list;
    list->prev = others->prev;
}

/* Suspending */

/* Always inline, since constants are made of it. */
__attribute__((__always_inline__)) COAX__INLINE coax__word coax__int_word(int result) {
    coax__word value = 0;
    __builtin_memcpy(&value, &result, sizeof result);
    return value;
}

/* A task that gives up its turn has these for a result, in the half of the word that an int leaves
 * free. It is resumed with its scope's status as it is then. */
#define COAX__TURN_FLAG(bit) (~coax__int_word(-1) & UINT64_C(0x100000001) << (bit))
#define COAX__GAVE_UP_TURN COAX__TURN_FLAG(0)
#define COAX__BY_CHOICE COAX__TURN_FLAG(1)
#define COAX__AFTER_NEWS                                                                           \
    COAX__TURN_FLAG(2) /* it goes behind those whose wake, timer or I/O is due */

/* The running task, made now if it has never suspended, and told its scope for when it goes on. */
COAX__INLINE coax__strand *coax__park(coax__context *cx) {
    coax__strand *strand = cx->strand;
    if (COAX__UNLIKELY(!strand)) {
        strand = (coax__strand *)coax__take(cx, sizeof *strand, sizeof(coax__word));
        strand->frame = 0;
        cx->strand = strand;
    }
    strand->scope = cx->scope;
    return strand;
}

COAX__INLINE void coax__start_unwinding(coax__context *cx) {
    cx->cursor = cx->scratch;
    if (!cx->cursor) __builtin_unreachable();
}

/* Starts a suspension. The async function that calls this returns at once and leaves no frame, so
 * the result that the task is woken with goes straight to its caller. */
COAX__INLINE coax__strand *coax__suspend(coax__context *cx) {
    coax__strand *strand = coax__park(cx);
    coax__start_unwinding(cx);
    return strand;
}

COAX__INLINE void coax__enqueue(coax__queue *queue, coax__strand *strand, coax__word result) {
    strand->node.u.result = result;
    strand->node.link.next = 0;
    *queue->tail = &strand->node.link;
    queue->tail = &strand->node.link.next;
}

COAX__INLINE void coax__make_ready(coax__strand *strand, coax__word result) {
    coax__enqueue(strand->scope->queue, strand, result);
}

/* Calls nothing once the task exists, so that a loop around it needs no registers saved. */
COAX__INLINE void coax__give_up_turn(coax__context *cx, coax__word flags) {
    coax__strand *strand = coax__park(cx);
    if (__atomic_load_n(&cx->inbox, __ATOMIC_RELAXED)) flags |= COAX__AFTER_NEWS;
    coax__enqueue(cx->queue, strand, COAX__GAVE_UP_TURN | flags);
    coax__start_unwinding(cx);
}
COAX__COLD void coax__refuel_and_yield(coax__context *cx);

/* For fast paths: passes a coax_checkpoint that would neither fail nor yield, or else returns 0. */
COAX__INLINE int coax__pass_checkpoint(coax__context *cx) {
    return !COAX__UNLIKELY(cx->scope->status) && !COAX__UNLIKELY(--cx->fuel < 0);
}

/* Scopes */

void coax__fail_scope(coax_scope *scope, int64_t error);
COAX__COLD void coax__child_failed(coax_scope *scope, const coax__site *spawn, int64_t error);
void coax__win_race(coax_scope *scope, int index);

/* These work on the context's innermost scope. */
void coax__enter_scope(coax__context *cx, int kind);
void coax__enter_timeout(coax__context *cx, int64_t ns);
void coax__enter_race(coax__context *cx, int *winner);
int coax__join_scope(coax__context *cx);  /* returns whether it suspended for a child */
int coax__leave_scope(coax__context *cx); /* returns whether its own deadline fired */

/* Spawns and lazy tasks */

/* How a result is represented. The translator spells out the same list in a _Generic. */
enum {
    COAX__OTHER_TYPE,
    COAX__BOOL,
    COAX__CHAR,
    COAX__SIGNED_CHAR,
    COAX__UNSIGNED_CHAR,
    COAX__SHORT,
    COAX__UNSIGNED_SHORT,
    COAX__INT,
    COAX__UNSIGNED,
    COAX__LONG,
    COAX__UNSIGNED_LONG,
    COAX__LONG_LONG,
    COAX__UNSIGNED_LONG_LONG,
    COAX__FLOAT,
    COAX__DOUBLE,
    COAX__LONG_DOUBLE
};

typedef void coax__converter(void *to, int to_type, const void *from, int from_type);
coax__converter coax__convert;

/* What becomes of a task's result. It is the site of the task's outermost frame. */
typedef struct coax__ending {
    coax__site site;
    coax__converter *convert; /* NULL if the bytes can be copied */
    uint32_t result_size;
    uint8_t from_type, to_type, stores_result, fails_fast;
} coax__ending;

enum { COAX__MAIN_ENDING = 1 }; /* the state of the one ending that no spawn made */

coax__resume_function coax__child_ended;

/* Makes a task of the child that has just suspended and goes back to its parent. If the child only
 * bounced, the parent must wait for it, and finds itself suspending. */
void coax__detach_child(coax__context *cx, coax__strand *parent, coax_scope *scope,
                        const coax__ending *ending, void *result, int race_index);

COAX__COLD void coax__report_unhandled(const coax_scope *scope, const coax__site *site, int error);

/* A context in which every stack is too deep: an async function called with it saves its arguments
 * and returns, and coax__captured_task then gives that frame as a lazy task. */
extern coax__context coax__capturing;
coax_task *coax__captured_task(const coax__ending *ending, void *result);

/* Runs co_async main and returns the exit status. */
int coax__run_main(coax_task *task, const int *result, const char *program);

#endif
