/* Making, closing and freeing a channel. */
#include "sync/channel.h"

#include <errno.h>

size_t coax__size_with_items(size_t header_size, size_t item_size, size_t capacity) {
    if (item_size && capacity > (PTRDIFF_MAX - header_size) / item_size) return PTRDIFF_MAX;
    return header_size + item_size * capacity;
}

static size_t channel_size(size_t item_size, size_t capacity) {
    return coax__size_with_items(sizeof(coax__channel), item_size, capacity);
}

void coax__init_channel(coax__channel *channel, size_t item_size, size_t capacity) {
    *channel = (coax__channel){.capacity = capacity, .item_size = item_size};
    coax__list_init(&channel->receivers.tasks.tasks); /* the inline paths count on that */
    coax__list_init(&channel->senders.cases);
    coax__list_init(&channel->receivers.cases);
    coax__list_init(&channel->close_cases);
    coax__list_init(&channel->boxes);
}

void *coax__new_channel(size_t item_size, size_t capacity) {
    coax__channel *channel =
        coax__allocate(channel_size(item_size, capacity), _Alignof(coax__channel));
    coax__init_channel(channel, item_size, capacity);
    return channel;
}

static void turn_away(coax__line *line) {
    coax_wake_all(&line->tasks, -EPIPE);
    coax__drop_cases(&line->cases);
}

static void shut(coax__channel *channel) {
    channel->closed = true;
    /* Joining shuts the inline paths, and on a closed channel nothing opens them again. */
    turn_away(coax__join_senders(channel));
    turn_away(coax__join_receivers(channel));
    coax__announce_if_drained(channel);
}

void coax__close_channel(coax__channel *channel) {
    if (!channel) return;
    coax__enter_channel(channel);
    shut(channel);
    coax__leave_channel(channel);
}

static bool has_line(const coax__line *line) {
    return coax_has_waiters(&line->tasks) || coax__has_entries(&line->cases);
}

static bool is_idle(const coax__channel *channel) {
    return !has_line(&channel->senders) && !has_line(&channel->receivers) &&
           !coax__has_entries(&channel->close_cases) && !coax__has_entries(&channel->boxes);
}

void coax__free_channel(coax__channel *channel) {
    if (!channel) return;
    if (coax__is_shared(channel) || !is_idle(channel)) coax__enter_channel(channel);
    channel->count = 0;
    shut(channel);
    coax__leave_channel(channel);
    if (coax__is_shared(channel)) channel->shared->settle(channel);
    coax__release_boxes(channel);
    if (coax__is_shared(channel)) channel->shared->release(channel);
    else coax__release(channel, channel_size(channel->item_size, channel->capacity));
}
