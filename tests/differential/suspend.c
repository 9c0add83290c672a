/* Probes that suspend. While the program is suspended, whatever it has no right to any more is
 * overwritten, so that a variable that was not saved or an address that was not stable shows. */
#include "probes.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITES_COUNTED = 1 << 16,
    EAGER_VISITS = 24,
    STACK_SCRIBBLED = 64 * 1024,
    BLOCKS_SCRIBBLED = 8, /* of each size class; the most recently freed come first */
};

static unsigned long long suspensions;

static unsigned next_random(void) {
    static unsigned long long state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33);
}

/* Three in four early visits suspend, and ever fewer later ones, so that hot loops stay cheap. */
static bool should_suspend(unsigned site) {
    static unsigned visits[SITES_COUNTED];
    unsigned visit = ++visits[site % SITES_COUNTED];
    return next_random() % visit < EAGER_VISITS && next_random() % 4;
}

co_async unsigned long long visit_probe(unsigned site, unsigned long long value) {
    trace_add(site, value);
    if (should_suspend(site)) {
        suspensions++;
        if (co_await coax_reschedule() < 0) abort();
    }
    return value;
}

__attribute__((noinline)) static void scribble_on_stack(int garbage) {
    char dead[STACK_SCRIBBLED];
    memset(dead, garbage, sizeof dead);
    __asm__ volatile("" : : "r"(dead) : "memory");
}

static void scribble_on_free_blocks(coax__context *cx, int garbage) {
    for (unsigned size_class = 0; size_class < COAX__SIZE_CLASSES; size_class++) {
        void **block = cx->free_blocks[size_class];
        for (int i = 0; block && i < BLOCKS_SCRIBBLED; i++, block = *block)
            memset(block + 1, garbage, coax__class_size(size_class) - sizeof *block);
    }
}

static co_async void disturb_until_cancelled(void) {
    while (co_await coax_reschedule() == 0) {
        int garbage = (int)(next_random() % 255 + 1);
        scribble_on_stack(garbage);
        scribble_on_free_blocks(coax__cx, garbage);
    }
}

static co_async void run_beside_disturber(coax_task *task) {
    co_scope {
        co_spawn disturb_until_cancelled();
        co_await coax_join(task);
        coax_cancel(co_this_scope);
    }
}

/* A plain function that an async one has called is already inside the loop, and steps by hand. */
void run_disturbed(coax_task *task) {
    static int depth;
    coax_task *both = co_task(run_beside_disturber(task));
    if (depth++) {
        while (!coax_resume(both)) continue;
        if (coax_discard(both) < 0) abort();
    } else if (coax_run(both) < 0) abort();
    depth--;
}

__attribute__((destructor)) static void print_suspensions(void) {
    fprintf(stderr, "suspensions %llu\n", suspensions);
}
