/* Tasks that other threads take part in. */
#include <coax.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

struct job { /* the name of one of coax's own types */
    int number;
};

static atomic_bool has_child_run;
static volatile int sink;

__attribute__((noinline)) static void all_wait(void) { sink = 1; }

/* By the end of this, the thief has left the spawning function. */
static co_async void child(void) {
    co_await coax_reschedule();
    has_child_run = true;
}

static void wait_for_thief(void) {
    while (!has_child_run) usleep(1000);
}

static co_async int travel(void) {
    co_await coax_reschedule();
    int sum = 0; /* @first */
    co_parallel {
        co_spawn child(); /* @spawn */
        wait_for_thief();
    } /* @join */
    co_offload {
        sum += 1;
        sum += 2;
    }
    return sum; /* @last */
}

static co_async int offloader(struct job job) {
    int mine = job.number + sink;
    co_offload { /* @held */
        while (!coax_cancelled()) usleep(1000);
    }
    return mine;
}

static co_async void outer(void) { sink = co_await offloader((struct job){2}); }

co_async int main(void) {
    co_try coax_set_workers(2);
    sink = co_await travel();
    co_scope {
        co_spawn outer();
        all_wait();
        coax_cancel(co_this_scope);
    }
    return 0;
}
