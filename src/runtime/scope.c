/* Scopes and their deadlines. Cancelling marks a whole subtree of scopes at once, so that asking
 * whether a task is cancelled is one load. */
#include "runtime/scope.h"

#include "runtime/inbox.h"
#include "runtime/remote.h"
#include "runtime/waiting.h"

#include <coax/clock.h>
#include <coax/scope.h>

static void disarm(coax_scope *scope) {
    if (scope->timer.link.next) coax__list_remove(&scope->timer.link);
    scope->timer.link.next = NULL;
}

static inline void init(coax_scope *scope, int kind, coax__queue *queue) {
    scope->status = 0;
    scope->kind = (uint8_t)kind;
    scope->expired = scope->decided = scope->reported = 0;
    scope->queue = queue;
    scope->children = 0;
    scope->joiner = 0;
    coax__list_init(&scope->waits);
    coax__list_init(&scope->inner_scopes);
    scope->timer.link.next = 0;
    scope->failure = 0;
    scope->started = scope->strikes = 0;
}

void coax__init_scope(coax_scope *scope, int kind, coax__queue *queue) {
    init(scope, kind, queue);
    scope->parent = NULL;
    if (COAX__HAS_THREADS) scope->origin = NULL;
    if (COAX__HAS_DIAGNOSTICS) scope->owner = NULL;
}

void coax__add_root(struct coax__loop *loop, coax_scope *root) {
    if (!COAX__HAS_DIAGNOSTICS) return;
    coax__list_append(&loop->roots, &root->in_parent);
    __atomic_store_n(&loop->has_roots, true, __ATOMIC_RELAXED);
}

void coax__remove_root(struct coax__loop *loop, coax_scope *root) {
    if (!COAX__HAS_DIAGNOSTICS) return;
    coax__list_remove(&root->in_parent);
    __atomic_store_n(&loop->has_roots, coax__has_entries(&loop->roots), __ATOMIC_RELAXED);
}

COAX__INLINE coax_scope *enter(coax__context *cx, int kind) {
    coax_scope *parent = cx->scope;
    coax_scope *scope = coax__take(cx, sizeof *scope, sizeof(coax__word));
    if (COAX__FAVOURS_SPEED) init(scope, kind, parent->queue);
    else coax__init_scope(scope, kind, parent->queue);
    if (COAX__HAS_DIAGNOSTICS) scope->owner = cx->strand;
    if (kind != COAX__SHIELD_SCOPE) scope->status = parent->status;
    scope->parent = parent;
    if (COAX__HAS_THREADS) scope->origin = parent->origin;
    coax__list_append(&parent->inner_scopes, &scope->in_parent);
    return cx->scope = scope;
}

void coax__enter_scope(coax__context *cx, int kind) { enter(cx, kind); }

void coax__enter_timeout(coax__context *cx, int64_t ns) {
    coax_scope *scope = enter(cx, COAX__PLAIN_SCOPE);
    if (scope->status) return;
    if (ns <= 0) coax__expire_scope(scope);
    else
        coax__arm_timer(&coax__loop_of(cx)->timers, &scope->timer, COAX__SCOPE_TIMER,
                        coax__deadline_after(ns));
}

void coax__enter_race(coax__context *cx, int *winner) {
    coax__enter_scope(cx, COAX__RACE_SCOPE);
    cx->scope->winner = winner;
    if (winner) *winner = -1;
}

int coax__join_scope(coax__context *cx) {
    coax_scope *scope = cx->scope;
    if (!scope->children) return 0;
    scope->joiner = coax__suspend(cx);
    return 1;
}

int coax__leave_scope(coax__context *cx) {
    if (COAX__HAS_THREADS) coax__deliver_messages(coax__loop_of(cx)); /* one may name this scope */
    coax_scope *scope = cx->scope;
    int expired = scope->expired;
    disarm(scope);
    coax__list_remove(&scope->in_parent);
    cx->scope = scope->parent;
    coax__give(cx, scope, sizeof *scope, sizeof(coax__word));
    return expired;
}

static void mark_and_interrupt(coax_scope *scope, int cause) {
    /* A thief may be reading it. Relaxed: one that misses it is sent a message. */
    __atomic_store_n(&scope->status, cause, __ATOMIC_RELAXED);
    disarm(scope);
    while (coax__has_entries(&scope->waits)) {
        coax__strand *strand = COAX__CONTAINER(scope->waits.next, coax__strand, in_scope);
        if (strand->node.link.prev) coax__end_wait(strand, cause);
        else coax__interrupt_foreign_wait(strand, cause);
    }
}

/* The first of the parent's inner scopes, from `link` on, that cancellation has yet to reach. */
static coax_scope *next_to_cancel(const coax_scope *parent, coax__link *link) {
    for (; link != &parent->inner_scopes; link = link->next) {
        coax_scope *scope = COAX__CONTAINER(link, coax_scope, in_parent);
        if (!scope->status && scope->kind != COAX__SHIELD_SCOPE) return scope;
    }
    return NULL;
}

/* Walks by the tree's own links, since scopes nest as deeply as awaits do. */
void coax__cancel_scope(coax_scope *root, int cause) {
    if (root->status) return;
    coax__nudge_host(coax__thread_loop);
    for (coax_scope *scope = root; scope;) {
        mark_and_interrupt(scope, cause);
        coax_scope *next = next_to_cancel(scope, scope->inner_scopes.next);
        for (; !next && scope != root; scope = scope->parent)
            next = next_to_cancel(scope->parent, scope->in_parent.next);
        scope = next;
    }
}

void coax_cancel(coax_scope *scope) {
    if (coax__is_remote(scope)) coax__send_cancel(scope);
    else coax__cancel_scope(scope, -ECANCELED);
}

void coax__expire_scope(coax_scope *scope) {
    scope->expired = true;
    coax__cancel_scope(scope, -ETIMEDOUT);
}

/* Costs less than reading the clock. */
static inline bool may_have_come(int64_t when) {
    return !COAX__FAVOURS_SPEED || (when != COAX_NEVER && when <= coax__now_or_later());
}

void coax_set_deadline(coax_scope *scope, int64_t when) {
    if (coax__is_remote(scope)) {
        coax__send_deadline(scope, when);
        return;
    }
    if (scope->status) return;
    disarm(scope);
    if (when == COAX_NEVER) return;
    coax__nudge_host(coax__thread_loop);
    if (may_have_come(when) && when <= coax_now()) coax__expire_scope(scope);
    else coax__arm_timer(&coax__thread_loop->timers, &scope->timer, COAX__SCOPE_TIMER, when);
}

void coax__fail_scope(coax_scope *scope, int64_t error) {
    if (!scope->failure) scope->failure = error;
    coax_cancel(scope);
}

void coax__win_race(coax_scope *scope, int index) {
    if (scope->decided) return;
    scope->decided = true;
    if (scope->winner) *scope->winner = index;
    coax_cancel(scope);
}

/* The loop cannot notice a deadline or a message while a task computes, so this does. Any of them
 * may matter, since the task may be running for a scope on another thread that is inside one here.
 */
int coax_cancelled(void) {
    struct coax__loop *loop = coax__thread_loop;
    if (!loop) return 0;
    coax_scope *scope = loop->cx.scope;
    if (!scope)
        return COAX__HAS_THREADS && loop->offloaded_status
                   ? __atomic_load_n(loop->offloaded_status, __ATOMIC_RELAXED)
                   : 0;
    if (scope->status || scope == &loop->between_tasks) return scope->status;
    if (!COAX__FAVOURS_SPEED || may_have_come(coax__next_expiry(&loop->timers)))
        coax__fire_timers(loop, coax_now());
    coax__deliver_messages(loop);
    return scope->status;
}
