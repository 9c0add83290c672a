/* Cases that wait in channels' lines. channel.h has the numbered rules. */
#include "sync/channel.h"

#include <errno.h>

struct coax__selection {
    coax_waitlist task;
    const coax_case *cases;
    size_t open_count; /* of cases that a channel may yet carry out */
};

/* A case that is in no list is linked to itself, so this may be repeated. */
static void withdraw(coax_case *which) {
    coax__list_remove(&which->link);
    coax__list_init(&which->link);
}

/* Rule 3. */
static coax_case *first_case(coax__link *cases) {
    while (coax__has_entries(cases)) {
        coax_case *first = (coax_case *)cases->next;
        if (coax_has_waiters(&first->selection->task)) return first;
        withdraw(first);
    }
    return NULL;
}

static void commit(coax_case *which) {
    coax_wake_one(&which->selection->task, (int)(which - which->selection->cases));
    withdraw(which);
}

void *coax__commit_first_case(coax__link *cases) {
    coax_case *first = first_case(cases);
    if (!first) return NULL;
    commit(first);
    return first->u.out;
}

void coax__drop_cases(coax__link *cases) {
    for (coax_case *first; (first = first_case(cases)); withdraw(first))
        if (!--first->selection->open_count) coax_wake_one(&first->selection->task, -EPIPE);
}

void coax__announce_if_drained(coax__channel *channel) {
    if (channel->count) return;
    for (coax_case *first; (first = first_case(&channel->close_cases));) commit(first);
}

static bool anyone_waits(coax__line *line) {
    return coax_has_waiters(&line->tasks) || first_case(&line->cases);
}

int coax__probe_case(const coax_case *which) {
    coax__channel *channel = which->channel;
    switch (which->kind) {
    case COAX__SEND_CASE:
        if (channel->closed) return -EPIPE;
        return channel->count < channel->capacity || anyone_waits(&channel->receivers) ? 0
                                                                                       : -EAGAIN;
    case COAX__RECEIVE_CASE:
        if (channel->count || anyone_waits(&channel->senders)) return 0;
        return channel->closed ? -EPIPE : -EAGAIN;
    default: return channel->closed && !channel->count ? 0 : -EAGAIN;
    }
}

static coax__link *list_to_join(const coax_case *which) {
    coax__channel *channel = which->channel;
    if (!channel) return NULL;
    if (which->kind == COAX__CLOSE_CASE) return &channel->close_cases;
    if (channel->closed) return NULL;
    if (which->kind == COAX__SEND_CASE) return &coax__join_senders(channel)->cases;
    return &coax__join_receivers(channel)->cases;
}

static void offer(coax_case *which, struct coax__selection *selection) {
    coax__link *list = list_to_join(which);
    coax__list_init(&which->link);
    if (!list) return;
    coax__list_append(list, &which->link);
    which->selection = selection;
    selection->open_count++;
}

co_async int coax__wait_for_cases(coax_case *cases, size_t count, size_t first) {
    struct coax__selection selection = {.cases = cases};
    for (size_t i = first; i < count; i++) offer(&cases[i], &selection);
    for (size_t i = 0; i < first; i++) offer(&cases[i], &selection);
    int result = co_await coax_wait(&selection.task, NULL);
    for (size_t i = 0; i < count; i++) withdraw(&cases[i]);
    return result;
}
