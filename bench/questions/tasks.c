/* tasks COUNT LAPS: the ring of ring.h, with a task for each worker. */
#include "ring.h"

#include <coax.h>

static coax_semaphore *turns;
static u64 end_ns;

static co_async int work(coax_semaphore *turn) {
    coax_semaphore *next = turn + 1 < turns + count ? turn + 1 : turns;
    for (u64 lap = 0; lap < laps; lap++) {
        co_try co_await coax_semaphore_acquire(turn);
        if (++passes == count * laps) end_ns = wall_ns();
        coax_semaphore_release(next);
    }
    return 0;
}

co_async int main(int argc, char **argv) {
    read_sizes(argc, argv);
    be_measured();
    u64 start = wall_ns();
    u64 starting_ns;
    turns = calloc(count, sizeof *turns);
    if (!turns) abort();
    co_defer free(turns);
    co_scope {
        for (u64 i = 0; i < count; i++) co_try co_spawn work(&turns[i]);
        starting_ns = wall_ns() - start;
        be_measured();
        start = wall_ns();
        coax_semaphore_release(&turns[0]);
    }
    return report_ring(starting_ns, end_ns - start);
}
