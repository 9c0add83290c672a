/* The inbox is a lock-free stack, which the loop takes whole and turns over.
 *
 * 1. A sender touches nothing of the loop but its inbox, its doorbell and two atomics. That makes
 *    it safe from any thread, and from a handler that interrupts the loop itself.
 * 2. The loop sets `asleep` and then reads the inbox; a sender fills the inbox and then reads
 *    `asleep`. All four are sequentially consistent, so one side sees the other.
 *
 * tests/models/inbox.pml checks rule 2. */
#include "runtime/inbox.h"

#include <coax/clock.h>

void coax__send(struct coax__loop *loop, struct coax__message *message) {
    /* Once the message is in the inbox its task may end, and the thread with it. Relaxed, since
     * the exchange below publishes it. */
    __atomic_fetch_add(&loop->cx.ringers, 1, __ATOMIC_RELAXED);
    void *first = __atomic_load_n(&loop->cx.inbox, __ATOMIC_RELAXED);
    do {
        message->next = first;
        coax__note_release(&loop->cx.inbox);
    } while (!__atomic_compare_exchange_n(&loop->cx.inbox, &first, message, true, __ATOMIC_SEQ_CST,
                                          __ATOMIC_RELAXED));
    if (!COAX__HAS_IO || (__atomic_load_n(&loop->cx.asleep, __ATOMIC_SEQ_CST) && /* rule 2 */
                          __atomic_exchange_n(&loop->cx.asleep, false, __ATOMIC_SEQ_CST)))
        coax__doorbell_ring(&loop->doorbell);
    /* Pairs with the acquire in coax__end_loop. */
    coax__note_release(&loop->cx.ringers);
    __atomic_fetch_sub(&loop->cx.ringers, 1, __ATOMIC_RELEASE);
}

void coax__deliver_all(struct coax__loop *loop) {
    /* Pairs with the exchange in coax__send. */
    struct coax__message *newest = __atomic_exchange_n(&loop->cx.inbox, NULL, __ATOMIC_ACQUIRE);
    coax__note_acquire(&loop->cx.inbox);
    struct coax__message *oldest = NULL;
    for (struct coax__message *message; (message = newest); oldest = message) {
        newest = message->next;
        message->next = oldest;
    }

    /* Cancel functions may ask about the scope, and the last task's may be gone. */
    coax_scope *scope = loop->cx.scope;
    loop->cx.scope = &loop->between_tasks;
    for (struct coax__message *message; (message = oldest);) {
        oldest = message->next;
        message->deliver(message);
    }
    loop->cx.scope = scope;
    if (COAX__HAS_THREADS) loop->expects_message = true;
}

/* While threads talk to each other, the next message is apt to come sooner than a sleep is set up.
 */
static bool has_come_soon(struct coax__loop *loop, int64_t deadline) {
    bool is_expected = loop->expects_message;
    loop->expects_message = false;
    if (!is_expected || !coax__should_spin(&loop->spinner)) return false;
    if (loop->driver) loop->driver->wait(loop->driver, 0); /* output must not wait for the spin */
    if (loop->ready.head) return loop->expects_message = true; /* it has yet to wait for one */
    return coax__spin_until_set(&loop->spinner, &loop->cx.inbox, deadline);
}

void coax__wait_for_message(struct coax__loop *loop, int64_t deadline) {
    if (has_come_soon(loop, deadline)) return;
    __atomic_store_n(&loop->cx.asleep, true, __ATOMIC_SEQ_CST); /* rule 2 */
    if (__atomic_load_n(&loop->cx.inbox, __ATOMIC_SEQ_CST)) deadline = 0;
    if (loop->driver) loop->driver->wait(loop->driver, deadline);
    else if (deadline) coax__doorbell_wait(&loop->doorbell, deadline);
    /* Relaxed: a sender that still sees it set only rings for nothing. */
    __atomic_store_n(&loop->cx.asleep, false, __ATOMIC_RELAXED);
    if (loop->driver) loop->polled_at = coax_now();
}
