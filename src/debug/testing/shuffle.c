/* A run order that a seed decides, and running a scenario under many of them. */
#include "platform/clock.h"
#include "runtime/hooks.h"
#include "sync/channel.h"

#include <coax/testing.h>

#include <inttypes.h>
#include <stdlib.h>

#pragma weak coax__seed_selects /* so that a program without a select links none */

#define GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

enum {
    SHUFFLE_WINDOW = 64
}; /* of tasks at the head of the queue, among which the next is chosen */

static _Thread_local uint64_t random_state;
static _Thread_local bool is_shuffling;

/* SplitMix64. */
uint64_t coax_test_random(uint64_t bound) {
    uint64_t bits = random_state += GOLDEN_STEP;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bound ? (bits ^ bits >> 31) % bound : 0;
}

void coax__choose_next(coax__queue *queue) {
    if (!is_shuffling || !queue->head || !queue->head->next) return;
    size_t count = 0;
    for (const coax__link *link = queue->head; link && count < SHUFFLE_WINDOW; link = link->next)
        count++;
    coax__link **place = &queue->head;
    for (uint64_t skipped = coax_test_random(count); skipped; skipped--) place = &(*place)->next;
    coax__link *chosen = *place;
    if (!(*place = chosen->next)) queue->tail = place;
    chosen->next = queue->head;
    queue->head = chosen;
}

static uint64_t default_seed(void) {
    const char *text = getenv("COAX_SEED");
    if (!text || !*text) return (uint64_t)coax__real_now() % COAX_SECOND + 1;
    char *end;
    errno = 0;
    uint64_t seed = strtoull(text, &end, 10);
    if (!*end && !errno && *text != '-') return seed;
    coax__log("coax: COAX_SEED is '%s', which is not a whole number", text);
    exit(EXIT_FAILURE);
}

static void shuffle_with(uint64_t seed) {
    random_state = seed;
    if (coax__seed_selects) coax__seed_selects((uint32_t)(seed * GOLDEN_STEP >> 32));
    is_shuffling = true;
    __atomic_store_n(&coax__is_observing, true, __ATOMIC_RELAXED);
}

uint64_t coax_shuffle(uint64_t seed) {
    if (!seed) seed = default_seed();
    shuffle_with(seed);
    coax__log("coax: the run order is shuffled; replay it with COAX_SEED=%" PRIu64, seed);
    return seed;
}

void coax_stop_shuffling(void) { is_shuffling = false; }

/* Whatever came before, the scenario begins with full fuel, just after a look around. */
static co_async void coax__start_afresh(void) { coax__refuel_and_yield(coax__cx); }

co_async int coax_explore(int runs, coax_scenario *scenario, void *data) {
    bool was_virtual = coax__is_virtual_time();
    bool was_shuffling = is_shuffling;
    co_defer {
        if (!was_virtual) coax_use_virtual_clock(false);
        is_shuffling = was_shuffling;
    }
    uint64_t seed = coax_shuffle(0);
    for (int run = 0; run < runs; run++, seed++) {
        co_await coax__start_afresh();
        coax_use_virtual_clock(true);
        shuffle_with(seed);
        int result = co_await scenario(data);
        if (!result) continue;
        coax__log("coax: run %d gave %d; replay it with COAX_SEED=%" PRIu64, run + 1, result, seed);
        return result;
    }
    return 0;
}
