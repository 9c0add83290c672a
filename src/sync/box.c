/* Sending an item that is larger than a pointer. A spawned or lazy send outlives the expression
 * that made it, so the item is copied into a box. The channel owns the box until the send begins,
 * in case it never does. */
#include "runtime/loop.h"
#include "sync/channel.h"

struct box {
    coax__link link;
    char item[];
};

/* The send of a shared channel's box may run on another thread, so no pool can supply that. */
static void release(struct box *box, size_t size, bool is_shared) {
    if (is_shared) coax__release(box, size);
    else coax__give(&coax__this_loop()->cx, box, size, _Alignof(struct box));
}

static size_t box_size(const coax__channel *channel) {
    return sizeof(struct box) + channel->item_size;
}

static void keep(coax__channel *channel, struct box *box) {
    if (coax__is_shared(channel)) {
        channel->shared->keep_box(channel, &box->link);
        return;
    }
    coax__check_channel(channel);
    coax__list_append(&channel->boxes, &box->link);
}

static void hand_out(coax__channel *channel, struct box *box) {
    if (coax__is_shared(channel)) {
        channel->shared->hand_out_box(channel, &box->link);
        return;
    }
    coax__check_channel(channel);
    coax__list_remove(&box->link);
}

void *coax__box_item(coax__channel *channel, const void *item) {
    size_t size = box_size(channel);
    struct box *box = coax__is_shared(channel)
                          ? coax__allocate(size, _Alignof(struct box))
                          : coax__take(&coax__this_loop()->cx, size, _Alignof(struct box));
    __builtin_memcpy(box->item, item, channel->item_size);
    keep(channel, box);
    return box;
}

co_async int coax__put_box(coax__channel *channel, void *content) {
    struct box *box = content;
    size_t size = box_size(channel);
    bool is_shared = coax__is_shared(channel);
    hand_out(channel, box);
    co_defer release(box, size, is_shared);
    return co_await coax__put(channel, box->item);
}

void coax__release_boxes(coax__channel *channel) {
    for (coax__link *link = channel->boxes.next, *next; link != &channel->boxes; link = next) {
        next = link->next;
        release((struct box *)link, box_size(channel), channel->shared);
    }
}
