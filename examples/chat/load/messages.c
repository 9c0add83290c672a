/* Direct messages and posts. Each user checks that it gets all that are due to it, in order. */
#include "load/load.h"

#include "common/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { POSTERS_MAX = 10, LOGINS_AT_ONCE = 256 };

/* The text begins with the time, from which a recipient can tell the latency. */
static int send_message(struct user *user, const char *op, const char *member, const char *target,
                        size_t round) {
    json_t *text =
        json_sprintf("%" PRId64 " is when this line of about sixty bytes was written", coax_now());
    return send_line(user->server,
                     json_pack("{s:I, s:s, s:s, s:o, s:o}", "id", (json_int_t)round, "op", op,
                               member, target, "text", text, "key", json_sprintf("%zu", round)));
}

struct inbox {
    size_t count, own_count;
    int64_t seq, sent_at; /* of the last message */
};

/* Returns: 1 after a message, 0 after a reply, or an error. */
static co_async int receive(struct user *user, struct inbox *inbox) {
    for (json_t *event; co_try co_await hear(user, &event);) {
        co_defer json_decref(event);
        if (strcmp(text_in(event, "event").data, "message") != 0) continue;
        if (integer_in(event, "seq") <= inbox->seq) return -EPROTO;
        inbox->seq = integer_in(event, "seq");
        inbox->sent_at = strtoll(text_in(event, "text").data, NULL, 10);
        inbox->count++;
        inbox->own_count += strcmp(text_in(event, "from").data, user->name) == 0;
        return 1;
    }
    return 0;
}

/* The latency is from the send to its reply. */
static co_async int send_to_next(size_t index, void *data) {
    struct crowd *crowd = data;
    struct user *user = &crowd->users[index], *next = &crowd->users[(index + 1) % crowd->count];
    struct inbox inbox = {0};
    for (size_t round = 0; round < crowd->rounds; round++) {
        int64_t start = coax_now();
        co_try send_message(user, "send", "to", next->name, round);
        while (co_try co_await receive(user, &inbox)) continue;
        note_latency(crowd, start);
    }
    while (inbox.count < crowd->rounds) co_try co_await receive(user, &inbox);
    return 0;
}

co_async int measure_sends(struct crowd *crowd) {
    co_try co_await coax_run_jobs(crowd->count, LOGINS_AT_ONCE, log_in, crowd);
    co_try co_await await_start(crowd, crowd->count * crowd->rounds);
    co_try co_await coax_run_jobs(crowd->count, crowd->count, send_to_next, crowd);
    print_figures(crowd, "stored messages");
    return 0;
}

static size_t count_posters(const struct crowd *crowd) {
    return crowd->count < POSTERS_MAX ? crowd->count : POSTERS_MAX;
}

/* A poster posts again when its last post has come back. The latency is from post to delivery. */
static co_async int sit_in_room(size_t index, void *data) {
    struct crowd *crowd = data;
    struct user *user = &crowd->users[index];
    size_t posts = index < count_posters(crowd) ? crowd->rounds : 0, posted = 0;
    for (struct inbox inbox = {0}; inbox.count < count_posters(crowd) * crowd->rounds;) {
        if (posted < posts && posted == inbox.own_count)
            co_try send_message(user, "post", "room", crowd->room, posted++);
        if (co_try co_await receive(user, &inbox)) note_latency(crowd, inbox.sent_at);
    }
    return 0;
}

co_async int measure_room(struct crowd *crowd) {
    co_try co_await put_all_in_room(crowd);
    co_try co_await coax_run_jobs(crowd->count, LOGINS_AT_ONCE, log_in, crowd);
    co_try co_await await_start(crowd, crowd->count * count_posters(crowd) * crowd->rounds);
    co_try co_await coax_run_jobs(crowd->count, crowd->count, sit_in_room, crowd);
    print_figures(crowd, "deliveries");
    return 0;
}
