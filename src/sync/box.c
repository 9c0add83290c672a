/* Sending an item that is larger than a pointer. A spawned or lazy send outlives the expression
 * that made it, so the item is copied into a box. The channel owns the box until the send begins,
 * in case it never does. */
#include "runtime/loop.h"
#include "sync/channel.h"

struct box {
    coax__link link;
    char item[];
};

static void release(struct box *box, size_t item_size) {
    coax__give(&coax__this_loop()->cx, box, sizeof *box + item_size, _Alignof(struct box));
}

void *coax__box_item(coax__channel *channel, const void *item) {
    struct box *box =
        coax__take(&coax__this_loop()->cx, sizeof *box + channel->item_size, _Alignof(struct box));
    __builtin_memcpy(box->item, item, channel->item_size);
    coax__list_append(&channel->boxes, &box->link);
    return box;
}

co_async int coax__put_box(coax__channel *channel, void *content) {
    struct box *box = content;
    size_t item_size = channel->item_size;
    coax__list_remove(&box->link);
    co_defer release(box, item_size);
    return co_await coax__put(channel, box->item);
}

void coax__release_boxes(coax__channel *channel) {
    for (coax__link *link = channel->boxes.next, *next; link != &channel->boxes; link = next) {
        next = link->next;
        release((struct box *)link, channel->item_size);
    }
}
