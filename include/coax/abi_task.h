/* Scopes, spawns and lazy tasks as translated code sees them. Part of abi.h. */
#ifndef COAX_ABI_TASK_H
#define COAX_ABI_TASK_H

COAX__INLINE void coax__list_init(coax__link *list) { list->next = list->prev = list; }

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
    next->prev = prev;
}

/* Suspending */

COAX__INLINE coax__word coax__int_word(int result) {
    coax__word value = 0;
    __builtin_memcpy(&value, &result, sizeof result);
    return value;
}

/* In place of a result, which no int packs to: the task gave up its turn, by choice or for lack of
 * fuel, and is resumed with its scope's status as it is then. */
#define COAX__RESCHEDULED (~(coax__word)0)
#define COAX__PREEMPTED (~(coax__word)1)

/* Starts a suspension. The async function that calls this returns at once and leaves no frame, so
 * the result that the task is woken with goes straight to its caller. */
COAX__INLINE coax__strand *coax__suspend(coax__context *cx) {
    coax__strand *strand = cx->strand;
    if (!strand) {
        strand = (coax__strand *)coax__take(cx, sizeof *strand, sizeof(coax__word));
        strand->frame = 0;
        cx->strand = strand;
    }
    strand->scope = cx->scope;
    cx->cursor = cx->scratch;
    if (!cx->cursor) __builtin_unreachable();
    return strand;
}

COAX__INLINE void coax__make_ready(coax__strand *strand, coax__word result) {
    coax__queue *queue = strand->scope->queue;
    strand->node.u.result = result;
    strand->node.link.next = 0;
    *queue->tail = &strand->node.link;
    queue->tail = &strand->node.link.next;
}

void coax__deliver_wakes(coax__context *cx);
COAX__COLD void coax__refuel_and_yield(coax__context *cx);

/* Suspends with the bounce of a function that found the stack too deep, but saves no frame. */
COAX__COLD void coax__start_bounce(coax__context *cx);

/* Scopes */

void coax__arm_timeout(coax__context *cx, coax_scope *scope, int64_t ns);
void coax__fail_scope(coax_scope *scope, int64_t error);
COAX__COLD void coax__child_failed(coax_scope *scope, const coax__site *spawn, int64_t error);
void coax__win_race(coax_scope *scope, int index);
void coax_cancel(coax_scope *scope);

COAX__INLINE void coax__init_scope(coax_scope *scope, int kind, coax__queue *queue) {
    scope->status = 0;
    scope->kind = (uint8_t)kind;
    scope->expired = scope->decided = scope->reported = 0;
    scope->parent = 0;
    scope->queue = queue;
    scope->children = 0;
    scope->joiner = 0;
    coax__list_init(&scope->waits);
    coax__list_init(&scope->inner_scopes);
    scope->timer.link.next = 0;
    scope->failure = 0;
    scope->started = scope->strikes = 0;
}

COAX__INLINE coax_scope *coax__enter_scope(coax__context *cx, int kind) {
    coax_scope *parent = cx->scope;
    coax_scope *scope = (coax_scope *)coax__take(cx, sizeof *scope, sizeof(coax__word));
    coax__init_scope(scope, kind, parent->queue);
    if (kind != COAX__SHIELD_SCOPE) scope->status = parent->status;
    scope->parent = parent;
    coax__list_append(&parent->inner_scopes, &scope->in_parent);
    return cx->scope = scope;
}

COAX__INLINE void coax__enter_timeout(coax__context *cx, int64_t ns) {
    coax__arm_timeout(cx, coax__enter_scope(cx, COAX__PLAIN_SCOPE), ns);
}

COAX__INLINE void coax__enter_race(coax__context *cx, int *winner) {
    coax__enter_scope(cx, COAX__RACE_SCOPE)->winner = winner;
    if (winner) *winner = -1;
}

/* Suspends until the innermost scope's last child has ended, if it has any. */
COAX__INLINE int coax__join_scope(coax__context *cx) {
    coax_scope *scope = cx->scope;
    if (!scope->children) return 0;
    scope->joiner = coax__suspend(cx);
    return 1;
}

/* Returns whether the scope's own deadline fired. */
COAX__INLINE int coax__leave_scope(coax__context *cx) {
    coax_scope *scope = cx->scope;
    int expired = scope->expired;
    if (scope->timer.link.next) coax__list_remove(&scope->timer.link);
    coax__list_remove(&scope->in_parent);
    cx->scope = scope->parent;
    coax__give(cx, scope, sizeof *scope, sizeof(coax__word));
    return expired;
}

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

coax__resume_function coax__child_ended;

COAX__INLINE coax__strand *coax__enter_child(coax__context *cx) {
    coax__strand *parent = cx->strand;
    cx->strand = 0;
    return parent;
}

/* Numbers the next child of a race. */
COAX__INLINE int coax__enter_contestant(coax__context *cx) { return (int)cx->scope->started++; }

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
