/* Waiting for the first of several channel operations and times.
 *
 *     switch (co_try co_await coax_select(coax_on_receive(jobs, &job), coax_on_tick(&ticker))) {
 *     case 0: ...
 *     case 1: ...
 *     }
 *
 * Threads: that of the channels that are not shared. The two kinds may be mixed. */
#ifndef COAX_SELECT_H
#define COAX_SELECT_H

#include <coax/channel.h>
#include <coax/ticker.h>

/* One thing that a select can do. Make it with a coax_on_ macro; a zeroed one is left out. The
 * members are not API. */
typedef struct coax_case {
    coax__link link;
    struct coax__selection *selection;
    coax__channel *channel;
    union {
        const void *item;
        void *out;
        coax_ticker *ticker;
        int64_t when;
    } u;
    int kind;
} coax_case;

/* Sends *item, which is read at that moment, or receives into *out. The case is left out if the
 * channel is NULL, and from the moment that the operation would fail with -EPIPE. */
#define coax_on_send(channel, item)                                                                \
    coax__channel_case(COAX__SEND_CASE, COAX__CHANNEL(channel), COAX__ITEM_SOURCE(channel, item))
#define coax_on_receive(channel, out)                                                              \
    coax__receive_case(COAX__CHANNEL(channel), COAX__ITEM_PLACE(channel, out))

/* Ready once the channel is closed and empty. Left out if the channel is NULL. */
#define coax_on_close(channel) coax__channel_case(COAX__CLOSE_CASE, COAX__CHANNEL(channel), 0)

/* Ready from a time on coax_now's clock; never with COAX_NEVER. */
coax_case coax_on_deadline(int64_t when);

/* Takes the ticker's next tick, as coax_tick does. */
coax_case coax_on_tick(coax_ticker *ticker);

/* Waits until a case is ready, and carries out that one alone. Of several that are ready, each is
 * as likely as any other. Cases may name the same channel, but do not pair with each other.
 * Returns:   the case's index; -EPIPE once the last channel case is left out, whatever times
 *            remain; -EINVAL for a ticker without a period, or more than INT_MAX cases;
 *            -ECANCELED or -ETIMEDOUT, which come only from the caller's scope.
 * Ownership: the cases, and what they point to, are borrowed until the call completes. They can
 *            then be used again.
 * Cancel:    safe. After any error no case was carried out. */
co_async int coax_select_among(coax_case *cases, size_t count);
#define coax_select(...)                                                                           \
    coax_select_among((coax_case[]){__VA_ARGS__},                                                  \
                      sizeof((coax_case[]){__VA_ARGS__}) / sizeof(coax_case))

/* The rest is not API. */

enum { COAX__SEND_CASE, COAX__RECEIVE_CASE, COAX__CLOSE_CASE, COAX__TIME_CASE, COAX__TICK_CASE };

/* A value's type has no qualifiers, so the item may be const. */
#define COAX__ITEM_SOURCE(channel, item)                                                           \
    (__extension__ _Generic(*(item), __typeof__(**(channel)) : (item)))

COAX__INLINE coax_case coax__channel_case(int kind, coax__channel *channel, const void *item) {
    coax_case made = {{0, 0}, 0, 0, {0}, 0};
    made.kind = kind;
    made.channel = channel;
    made.u.item = item;
    return made;
}

/* Through a pointer to const, clang would go on thinking that *out is uninitialised. */
COAX__INLINE coax_case coax__receive_case(coax__channel *channel, void *out) {
    return coax__channel_case(COAX__RECEIVE_CASE, channel, out);
}

#endif
