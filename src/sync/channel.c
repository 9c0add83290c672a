/* Sending and receiving. Receivers wait only while the buffer is empty, and senders only while it
 * is full. channel.h has the numbered rules. */
#include "sync/channel.h"

#include <coax/scope.h>

#include <errno.h>

/* A sender's content is the item itself, or else points to it. */
COAX__INLINE const void *item_in(const coax__channel *channel, void *const *content) {
    return channel->item_size > sizeof *content ? *content : (const void *)content;
}

/* Wakes the first of the tasks with success, and returns its data. */
COAX__INLINE void *serve_task(coax__line *line) {
    void *data = coax_first_waiter(&line->tasks);
    coax_wake_one(&line->tasks, 0);
    return data;
}

COAX__INLINE void *serve_case(coax__line *line) {
    return coax__has_entries(&line->cases) ? coax__commit_first_case(&line->cases) : NULL;
}

/* Rule 1: wakes the first receiver, and returns where its item must go; NULL if none waits. */
COAX__INLINE void *serve_receiver(coax__channel *channel) {
    coax__line *line = &channel->receivers;
    return coax_has_waiters(&line->tasks) ? serve_task(line) : serve_case(line);
}

/* The same for the first sender and its item, which may be kept in *content. */
COAX__INLINE const void *serve_sender(coax__channel *channel, void **content) {
    coax__line *line = &channel->senders;
    if (!coax_has_waiters(&line->tasks)) return serve_case(line);
    *content = serve_task(line);
    return item_in(channel, content);
}

COAX__INLINE int try_put(coax__channel *channel, const void *item) {
    if (channel->closed) return -EPIPE;
    void *place = serve_receiver(channel);
    if (!place) {
        if (channel->count == channel->capacity) return -EAGAIN;
        channel->send_below = channel->capacity;
        place = coax__push_item(channel, channel->item_size);
    }
    coax__copy_item(channel, place, item);
    return 0;
}

COAX__INLINE int put_before_waiting(coax__channel *channel, void *content, coax__context *cx) {
    if (coax__is_shared(channel))
        return channel->shared->put_soon(channel, item_in(channel, &content));
    if (!coax__is_own(channel, cx)) coax__check_channel(channel);
    return try_put(channel, item_in(channel, &content));
}

COAX__INLINE int try_get(coax__channel *channel, void *out) {
    void *content;
    const void *offered = serve_sender(channel, &content);
    if (!offered && !channel->closed) channel->receive_above = 0;
    if (!channel->count) {
        if (!offered) return channel->closed ? -EPIPE : -EAGAIN;
        coax__copy_item(channel, out, offered);
        return 0;
    }
    coax__copy_item(channel, out, coax__pop_item(channel, channel->item_size));
    if (offered) coax__copy_item(channel, coax__push_item(channel, channel->item_size), offered);
    else if (channel->closed) coax__announce_if_drained(channel);
    return 0;
}

COAX__INLINE int get_before_waiting(coax__channel *channel, void *out, coax__context *cx) {
    if (coax__is_shared(channel)) return channel->shared->get_soon(channel, out);
    if (!coax__is_own(channel, cx)) coax__check_channel(channel);
    return try_get(channel, out);
}

int coax__try_put(coax__channel *channel, const void *item) {
    if (coax__is_shared(channel)) return channel->shared->try_put(channel, item);
    coax__check_channel(channel);
    return try_put(channel, item);
}

int coax__try_get(coax__channel *channel, void *out) {
    if (coax__is_shared(channel)) return channel->shared->try_get(channel, out);
    coax__check_channel(channel);
    return try_get(channel, out);
}

static co_async int coax__wait_as_case(coax_case *only) {
    int result;
    do result = co_await coax__wait_for_cases(only, 1, 0, coax__is_shared(only->channel));
    while (result == -EAGAIN);
    return result;
}

/* A task that finds cases in line waits as a case too, which keeps the order of arrival. */
static co_async int coax__put_as_case(coax__channel *channel, void *content) {
    coax_case only = coax__channel_case(COAX__SEND_CASE, channel, item_in(channel, &content));
    return co_await coax__wait_as_case(&only);
}

static co_async int coax__get_as_case(coax__channel *channel, void *out) {
    coax_case only = coax__receive_case(channel, out);
    return co_await coax__wait_as_case(&only);
}

co_async int coax__put(coax__channel *channel, void *content) {
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    int result = put_before_waiting(channel, content, coax__cx);
    if (result != -EAGAIN) return co_await coax__conclude(result);
    if (coax__is_shared(channel) || coax__has_entries(&channel->senders.cases))
        return co_await coax__put_as_case(channel, content);
    return co_await coax_wait(&coax__join_senders(channel)->tasks, content);
}

co_async int coax__get(coax__channel *channel, void *out) {
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    int result = get_before_waiting(channel, out, coax__cx);
    if (result != -EAGAIN) return co_await coax__conclude(result);
    if (coax__is_shared(channel) || coax__has_entries(&channel->receivers.cases))
        return co_await coax__get_as_case(channel, out);
    return co_await coax_wait(&coax__join_receivers(channel)->tasks, out);
}
