/* Typed channels: queues of items between tasks.
 *
 *     coax_channel(int) numbers = coax_channel_new(int, 16);
 *     co_defer coax_channel_free(numbers);
 *     co_try co_await coax_channel_send(numbers, 42);
 *
 * Items are copied, and arrive in order. Tasks that wait are served first come, first served. The
 * macros check the item's type and evaluate each argument once.
 *
 * Threads: one from coax_channel_new belongs to the first thread that uses it, and use by another
 * aborts with a message; any may make it, or free it once it is idle. One from
 * coax_channel_new_shared is for any threads at once. */
#ifndef COAX_CHANNEL_H
#define COAX_CHANNEL_H

#include <coax/abi_owner.h>
#include <coax/await.h>

/* A channel of T, which is any complete type but an array. It is an opaque pointer, shaped only so
 * that the compiler checks T. */
#define coax_channel(T) __typeof__(__typeof__(T)(*)[3])

/* Makes a channel that holds up to `capacity` items. With 0 it is a rendezvous: a send waits until
 * a receiver has the item.
 * Returns:   never NULL; the out-of-memory handler deals with failure.
 * Ownership: the caller's, until coax_channel_free. */
#define coax_channel_new(T, capacity)                                                              \
    (COAX__NOTE_CHANNEL(sizeof(T), capacity),                                                      \
     (coax_channel(T))coax__new_channel(sizeof(T), capacity))

/* The same for a channel between threads. A receiver sees all that the sender wrote before sending.
 * Ownership: free it only when other threads have finished with it. A send counts as finished once
 *            its item has been received, and a close once it has given somebody -EPIPE. */
#define coax_channel_new_shared(T, capacity)                                                       \
    ((coax_channel(T))coax__new_shared_channel(sizeof(T), capacity))

/* Sends a value, waiting while the channel is full.
 * Returns:   0; -EPIPE if the channel is closed first; -ECANCELED or -ETIMEDOUT.
 * Ownership: the value is copied at once, also under co_spawn and co_task.
 * Cancel:    safe. After any error the item was not sent. */
#define coax_channel_send(channel, ...)                                                            \
    coax__channel_send(COAX__WITH_ITEM(coax__wrap_item, channel, __VA_ARGS__), sizeof **(channel))

/* Receives the oldest item into *out, waiting while the channel is empty.
 * Returns:   0; -EPIPE once it is closed and empty; -ECANCELED or -ETIMEDOUT.
 * Ownership: out is borrowed until the call completes.
 * Cancel:    safe. After any error no item was taken. */
#define coax_channel_receive(channel, out)                                                         \
    coax__channel_receive(COAX__CHANNEL(channel), COAX__ITEM_PLACE(channel, out),                  \
                          sizeof **(channel))

/* The same without waiting, for plain functions too. They take no notice of cancellation.
 * Returns: 0; -EAGAIN instead of waiting; -EPIPE. */
#define coax_channel_try_send(channel, ...) COAX__WITH_ITEM(coax__try_send, channel, __VA_ARGS__)
#define coax_channel_try_receive(channel, out)                                                     \
    coax__try_get(COAX__CHANNEL(channel), COAX__ITEM_PLACE(channel, out))

/* The same for plain threads and co_offload blocks, which they block.
 * Returns: 0; -EPIPE; -EDEADLK inside a task, or instead of waiting on a channel that is not
 *          shared; or why the thread's loop could not start.
 * Cancel:  only in a co_offload block, where a wait ends with its task's -ECANCELED or -ETIMEDOUT.
 */
#define coax_channel_send_blocking(channel, ...)                                                   \
    COAX__WITH_ITEM(coax__send_blocking, channel, __VA_ARGS__)
#define coax_channel_receive_blocking(channel, out)                                                \
    coax__receive_blocking(COAX__CHANNEL(channel), COAX__ITEM_PLACE(channel, out))

/* Fails all sends, those that wait included. The items in the channel can still be received.
 * Closing again, or closing NULL, does nothing. */
#define coax_channel_close(channel) coax__close_channel(COAX__CHANNEL(channel))

/* Closes the channel, drops its items and frees it; NULL is allowed. Calls in progress end without
 * touching it again, but no new one may begin. */
#define coax_channel_free(channel) coax__free_channel(COAX__CHANNEL(channel))

/* The rest is not API. */

/* Only an integer constant makes a null pointer constant. The sizeof keeps awaits unevaluated. */
#define COAX__CONSTANT_OR_0(size)                                                                  \
    (sizeof(char[__extension__ _Generic(1 ? (void *)((size) * 0) : (int *)1, int *: (size) + 1, default: 1)]) - 1)

#define COAX__NOTE_CHANNEL(item_size, capacity)                                                    \
    COAX__NOTE_BLOCK(                                                                              \
        "channel", COAX__CONSTANT_OR_0(sizeof(coax__channel) + (item_size) * (size_t)(capacity))), \
        COAX__NOTE_BLOCK("box",                                                                    \
                         (item_size) > sizeof(void *) ? sizeof(coax__link) + (item_size) : 0)

#define COAX__CHANNEL(channel)                                                                     \
    ((coax__channel *)(void *)__extension__ _Generic((channel), coax_channel(**(channel))          \
                                                     : (channel)))
#define COAX__ITEM_PLACE(channel, place)                                                           \
    (__extension__ _Generic((place), __typeof__(**(channel)) * : (place)))

/* The copy's block ends before any suspension, so it stays out of the pool. */
#define COAX__WITH_ITEM(function, channel, ...)                                                    \
    (__extension__({                                                                               \
        __typeof__(**(channel)) coax__item = (__VA_ARGS__);                                        \
        function(COAX__CHANNEL(channel), &coax__item, sizeof coax__item);                          \
    }))

/* Who waits to send, or to receive. Every task came before every case. */
typedef struct coax__line {
    coax_waitlist tasks;
    coax__link cases; /* of selects */
} coax__line;

typedef struct coax__channel {
    size_t count, oldest, capacity;
    /* Only the buffer is involved in a send while count < send_below, and in a receive while
     * count > receive_above. If that is 0, the channel is open and no sender waits. */
    size_t send_below, receive_above;
    size_t item_size;
    coax__owner owner; /* a shared channel has none, so the inline paths pass it on */
    const struct coax__sharing *shared;
    _Bool closed;
    coax__line senders, receivers;
    coax__link close_cases;
    coax__link boxes;            /* of sends that have not begun */
    struct coax__message *woken; /* to be told when a shared channel is unlocked */
    char items[];
} coax__channel;

/* An item on its way to a send: its own bytes if they fit in a pointer, else a box with a copy. */
typedef struct coax__parcel {
    coax__channel *channel;
    void *content;
} coax__parcel;

void *coax__new_channel(size_t item_size, size_t capacity);
void *coax__new_shared_channel(size_t item_size, size_t capacity);
void coax__close_channel(coax__channel *channel);
void coax__free_channel(coax__channel *channel);
int coax__try_put(coax__channel *channel, const void *item);
int coax__try_get(coax__channel *channel, void *out);
int coax__send_blocking(coax__channel *channel, const void *item, size_t size);
int coax__receive_blocking(coax__channel *channel, void *out);
void *coax__box_item(coax__channel *channel, const void *item);
co_async int coax__put_box(coax__channel *channel, void *content);
co_async int coax__put(coax__channel *channel, void *content);
co_async int coax__get(coax__channel *channel, void *out);

COAX__INLINE int coax__try_send(coax__channel *channel, const void *item, size_t size) {
    (void)size;
    return coax__try_put(channel, item);
}

/* For copies that only small items reach: at -O0, gcc would warn of them for a large one. */
#define COAX__SMALL(size) ((size) < sizeof(void *) ? (size) : sizeof(void *))

COAX__INLINE coax__parcel coax__wrap_item(coax__channel *channel, const void *item, size_t size) {
    coax__parcel parcel = {0, 0};
    parcel.channel = channel;
    if (size > sizeof parcel.content) parcel.content = coax__box_item(channel, item);
    else __builtin_memcpy(&parcel.content, item, COAX__SMALL(size));
    return parcel;
}

/* Each returns the place of the item that it adds to the buffer, or removes from it. */
COAX__INLINE void *coax__push_item(coax__channel *channel, size_t size) {
    size_t index = channel->oldest + channel->count++;
    if (index >= channel->capacity) index -= channel->capacity;
    return channel->items + index * size;
}

COAX__INLINE void *coax__pop_item(coax__channel *channel, size_t size) {
    size_t index = channel->oldest;
    channel->oldest = index + 1 == channel->capacity ? 0 : index + 1;
    channel->count--;
    return channel->items + index * size;
}

COAX__INLINE void coax__store_content(void *place, void *content, size_t size) {
    __builtin_memcpy(place, &content, COAX__SMALL(size));
}

/* Whoever joins a line shuts the other side's way to the buffer, and the first operation to find
 * that line empty opens it again. */
COAX__INLINE coax__line *coax__join_senders(coax__channel *channel) {
    channel->receive_above = SIZE_MAX;
    return &channel->senders;
}

COAX__INLINE coax__line *coax__join_receivers(coax__channel *channel) {
    channel->send_below = 0;
    return &channel->receivers;
}

COAX__INLINE _Bool coax__is_own(const coax__channel *channel, const coax__context *cx) {
    return !COAX__UNLIKELY(channel->owner != cx);
}

/* The next two are coax_wake_one and coax_wait for a dialogue between running tasks, where the
 * calls would be a sixth of the time. */

/* Returns where the item must go, or NULL if it has woken nobody. */
COAX__INLINE void *coax__wake_receiver(coax__channel *channel, coax__context *cx) {
    coax__link *line = &channel->receivers.tasks.tasks;
    coax__strand *task = (coax__strand *)(void *)line->next;
    coax__queue *queue = cx->queue; /* known three loads sooner than the task's */
    void *out;
    if (!coax__has_entries(line) ||
        COAX__UNLIKELY((uintptr_t)task->scope->queue - (uintptr_t)queue) ||
        !coax__pass_checkpoint(cx))
        return 0;
    out = task->node.u.data;
    coax__list_remove(&task->node.link);
    coax__list_remove(&task->in_scope);
    coax__enqueue(queue, task, 0);
    return out;
}

COAX__INLINE void coax__wait_to_receive(coax__channel *channel, void *out, coax__context *cx) {
    coax__strand *task = coax__suspend(cx);
    task->node.u.data = out;
    coax__list_append(&task->scope->waits, &task->in_scope);
    coax__list_append(&coax__join_receivers(channel)->tasks.tasks, &task->node.link);
}

#ifndef __cplusplus
/* These two do only what a stream or a dialogue does at every step. coax__put and coax__get can do
 * everything. */
static __inline__ co_async int coax__channel_send(coax__parcel parcel, size_t size) {
    coax__channel *channel = parcel.channel;
    void *out;
    if (size > sizeof parcel.content) return co_await coax__put_box(channel, parcel.content);
    if (coax__is_own(channel, coax__cx) && channel->count < channel->send_below &&
        coax__pass_checkpoint(coax__cx))
        coax__store_content(coax__push_item(channel, size), parcel.content, size);
    else if (COAX__FAVOURS_SPEED && coax__is_own(channel, coax__cx) &&
             (out = coax__wake_receiver(channel, coax__cx)))
        coax__store_content(out, parcel.content, size);
    else return co_await coax__put(channel, parcel.content);
    return 0;
}

static __inline__ co_async int coax__channel_receive(coax__channel *channel, void *out,
                                                     size_t size) {
    if (coax__is_own(channel, coax__cx) && channel->count > channel->receive_above &&
        coax__pass_checkpoint(coax__cx)) {
        __builtin_memcpy(out, coax__pop_item(channel, size), size);
        return 0;
    }
    if (!COAX__FAVOURS_SPEED || !coax__is_own(channel, coax__cx) || channel->count ||
        channel->receive_above || coax__has_entries(&channel->receivers.cases) ||
        COAX__UNLIKELY(!coax__cx->strand || coax__cx->scope->status))
        return co_await coax__get(channel, out);
    coax__wait_to_receive(channel, out, coax__cx);
    return 0;
}
#endif

#endif
