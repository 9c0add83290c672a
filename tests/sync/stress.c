/* Tasks send, receive, select and lock at random while another cancels them at random. Every item
 * whose send succeeded must arrive exactly once, and no other. The argument is the last seed. */
#include "sync/support.h"

enum { CHANNELS = 3, WORKERS = 12, STEPS = 1500, ITEMS_MAX = WORKERS * STEPS, PERMITS = 2 };

/* One kind travels in a pointer's place and the other in a box. */
struct large {
    int id;
    char padding[40];
};

static struct world {
    uint64_t random;
    coax_channel(int) small[CHANNELS];
    coax_channel(struct large) large;
    coax_mutex mutex;
    coax_semaphore semaphore;
    int lockers, permit_holders;
    struct victim victims[WORKERS];
    int working, next_id, delivered, cancelled;
    unsigned char sent[ITEMS_MAX], received[ITEMS_MAX];
} world;

static unsigned below(unsigned bound) {
    world.random = world.random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(world.random >> 33) % bound;
}

static int note(int result, unsigned char *counts, int id) {
    if (result >= 0) counts[id]++;
    return result;
}

static co_async int send_one(void) {
    int id = world.next_id++;
    int result = below(4) ? co_await coax_channel_send(world.small[below(CHANNELS)], id)
                          : co_await coax_channel_send(world.large, (struct large){.id = id});
    return note(result, world.sent, id);
}

static co_async int receive_one(void) {
    struct large item = {0};
    int result = below(4) ? co_await coax_channel_receive(world.small[below(CHANNELS)], &item.id)
                          : co_await coax_channel_receive(world.large, &item);
    return note(result, world.received, item.id);
}

static co_async int select_one(void) {
    struct large outgoing = {.id = world.next_id++};
    struct large incoming = {0};
    coax_case cases[] = {
        coax_on_send(world.small[below(CHANNELS)], &outgoing.id),
        coax_on_send(world.large, &outgoing),
        coax_on_receive(world.small[below(CHANNELS)], &incoming.id),
        coax_on_receive(world.small[below(CHANNELS)], &incoming.id),
        coax_on_receive(world.large, &incoming),
    };
    for (int i = 0; i < 3; i++) cases[below(5)] = (coax_case){0};
    int chosen = co_await coax_select_among(cases, 5);
    if (chosen < 2) return note(chosen, world.sent, outgoing.id);
    return note(chosen, world.received, incoming.id);
}

static co_async int hold_locks(void) {
    co_try co_await coax_semaphore_acquire(&world.semaphore);
    co_defer coax_semaphore_release(&world.semaphore);
    CHECK(++world.permit_holders <= PERMITS);
    co_defer world.permit_holders--;
    co_try co_await coax_mutex_lock(&world.mutex);
    co_defer coax_mutex_unlock(&world.mutex);
    CHECK_EQ(1, ++world.lockers);
    co_defer world.lockers--;
    return co_await coax_reschedule();
}

static co_async void work(struct victim *victim) {
    static co_async int (*const actions[])(void) = {send_one, receive_one, select_one, hold_locks};
    for (int step = 0; step < STEPS; step++) {
        int result = UNSET;
        co_await run_victim(victim, co_task(result = actions[below(4)]()));
        CHECK(result >= 0 || result == -ECANCELED || result == -EPIPE);
        world.cancelled += result == -ECANCELED;
    }
    world.working--;
}

static co_async void disturb(void) {
    while (world.working) {
        coax_scope *scope = world.victims[below(WORKERS)].scope;
        if (scope) coax_cancel(scope);
        if (below(10000) == 0) coax_channel_close(world.small[below(CHANNELS)]);
        if (below(2)) co_await coax_reschedule();
    }
}

static void drain_and_free(void) {
    struct large item;
    for (int i = 0; i < CHANNELS; i++) {
        while (coax_channel_try_receive(world.small[i], &item.id) == 0) world.received[item.id]++;
        coax_channel_free(world.small[i]);
    }
    while (coax_channel_try_receive(world.large, &item) == 0) world.received[item.id]++;
    coax_channel_free(world.large);
}

static co_async void run_with(unsigned long seed) {
    (void)fprintf(stderr, "seed %lu\n", seed);
    world = (struct world){.random = seed, .semaphore.permits = PERMITS, .working = WORKERS};
    for (int i = 0; i < CHANNELS; i++) world.small[i] = coax_channel_new(int, i *i);
    world.large = coax_channel_new(struct large, below(3));
    co_scope {
        for (int i = 0; i < WORKERS; i++) co_spawn work(&world.victims[i]);
        co_await disturb();
    }
    drain_and_free();
    for (int id = 0; id < ITEMS_MAX; id++) {
        CHECK_EQ(world.sent[id], world.received[id]);
        world.delivered += world.received[id];
    }
    CHECK(world.delivered > STEPS / 2);
    CHECK(world.cancelled > STEPS / 2);
    CHECK(!world.mutex.is_locked);
    CHECK_EQ(PERMITS, world.semaphore.permits);
}

/* Seeds run in turn up to the last, because each run leaves select's own random state behind. */
co_async int main(int argc, char **argv) {
    unsigned long last_seed = argc > 1 ? strtoul(argv[1], NULL, 10) : 20;
    for (unsigned long seed = 1; seed <= last_seed; seed++) co_await run_with(seed);
    return 0;
}
