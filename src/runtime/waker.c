/* coax_await and its wakers.
 *
 * 1. A waker is good while its generation equals its slot's. Whoever advances the slot's generation
 *    has won the wake, and alone writes `result` and `message` until the slot is delivered.
 * 2. Slots are never freed, so a late wake can always look at the generation.
 * 3. The slot is itself the message that the wake sends, so a wake allocates nothing. */
#include "runtime/inbox.h"
#include "runtime/waiting.h"

#include <coax/await.h>
#include <coax/task.h>

struct coax__wake_slot {
    struct coax__message message;
    uintptr_t generation;
    struct coax__foreign_wait wait;
    struct coax__loop *loop;
    coax__strand *strand; /* NULL while the start function runs */
    coax_cancel_function *cancel;
    void *data;
    uintptr_t awaited_generation;
    int result;
    bool delivered_early;
};

static struct coax__wake_slot *slots_of_ended_threads;

static void recycle(struct coax__wake_slot **list, struct coax__wake_slot *slot) {
    slot->message.next = (struct coax__message *)*list;
    *list = slot;
}

static void deliver_wake(struct coax__message *message);
static void ask_to_stop(struct coax__foreign_wait *wait, int error);

static void restock(struct coax__loop *loop) {
    coax__lock_shared();
    loop->free_wake_slots = slots_of_ended_threads;
    slots_of_ended_threads = NULL;
    coax__unlock_shared();
    if (loop->free_wake_slots) return;
    COAX__NOTE_BLOCK("waker", sizeof(struct coax__wake_slot));
    struct coax__wake_slot *slot = coax__allocate(sizeof *slot, _Alignof(struct coax__wake_slot));
    *slot =
        (struct coax__wake_slot){.message.deliver = deliver_wake, .wait.interrupt = ask_to_stop};
    recycle(&loop->free_wake_slots, slot);
}

void coax__bequeath_wake_slots(struct coax__loop *loop) {
    coax__lock_shared();
    for (struct coax__wake_slot *slot; (slot = loop->free_wake_slots);) {
        loop->free_wake_slots = (struct coax__wake_slot *)slot->message.next;
        recycle(&slots_of_ended_threads, slot);
    }
    coax__unlock_shared();
}

static coax_waker new_waker(struct coax__loop *loop, coax_cancel_function *cancel, void *data) {
    if (!loop->free_wake_slots) restock(loop);
    struct coax__wake_slot *slot = loop->free_wake_slots;
    loop->free_wake_slots = (struct coax__wake_slot *)slot->message.next;
    slot->loop = loop;
    slot->strand = NULL;
    slot->cancel = cancel;
    slot->data = data;
    slot->delivered_early = false;
    slot->awaited_generation = __atomic_load_n(&slot->generation, __ATOMIC_RELAXED);
    return (coax_waker){slot, slot->awaited_generation};
}

/* Rule 1. Relaxed: whatever brought the waker to this thread also brought the slot's fields. */
static bool claim(coax_waker waker) {
    return waker.slot && __atomic_compare_exchange_n(&waker.slot->generation, &waker.generation,
                                                     waker.generation + 1, false, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED);
}

static void post(struct coax__wake_slot *slot) { coax__send(slot->loop, &slot->message); }

bool coax_wake(coax_waker waker, int result) {
    if (!claim(waker)) return false;
    waker.slot->result = result;
    post(waker.slot);
    return true;
}

/* Ends the wait that the slot stands for, and returns its task for the caller to enqueue. */
static coax__strand *retire(struct coax__wake_slot *slot) {
    coax__list_remove(&slot->strand->in_scope);
    recycle(&slot->loop->free_wake_slots, slot);
    return slot->strand;
}

bool coax_hand_over(coax_waker waker, int result) {
    if (!claim(waker)) return false;
    struct coax__wake_slot *slot = waker.slot;
    if (slot->loop != coax__thread_loop || !slot->strand) {
        slot->result = result;
        post(slot);
        return true;
    }
    coax__strand *strand = retire(slot);
    coax__queue *queue = strand->scope->queue;
    strand->node.u.result = coax__int_word(result);
    strand->node.link.next = queue->head;
    if (!queue->head) queue->tail = &strand->node.link.next;
    queue->head = &strand->node.link;
    coax__nudge_host(coax__thread_loop);
    return true;
}

static void deliver_wake(struct coax__message *message) {
    struct coax__wake_slot *slot = (struct coax__wake_slot *)message;
    if (slot->strand) coax__make_ready(retire(slot), coax__int_word(slot->result));
    else slot->delivered_early = true;
}

static void ask_to_stop(struct coax__foreign_wait *wait, int error) {
    struct coax__wake_slot *slot = COAX__CONTAINER(wait, struct coax__wake_slot, wait);
    bool woken = __atomic_load_n(&slot->generation, __ATOMIC_RELAXED) != slot->awaited_generation;
    if (slot->cancel && !woken)
        slot->cancel(slot->data, (coax_waker){slot, slot->awaited_generation}, error);
}

co_async int coax_await(coax_start_function *start, coax_cancel_function *cancel, void *data) {
    co_try co_await coax_checkpoint();
    coax_waker waker = new_waker(coax__loop_of(coax__cx), cancel, data);
    struct coax__wake_slot *slot = waker.slot;
    int result = start(data, waker);

    bool done = result != COAX_PENDING && claim(waker);
    if (!done) coax__deliver_messages(slot->loop);
    if (done || slot->delivered_early) {
        recycle(&slot->loop->free_wake_slots, slot);
        return done ? result : slot->result;
    }

    coax__strand *strand = slot->strand = coax__begin_foreign_wait(coax__cx, &slot->wait);
    /* The start function itself may have cancelled the scope. */
    if (strand->scope->status) coax__interrupt_foreign_wait(strand, strand->scope->status);
    return 0;
}
