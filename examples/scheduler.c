/* A scheduler of the program's own, with no coax loop: a ring of tasks that take turns, and three
 * awaiters, one in each form. */
#include <coax.h>

#include <stdio.h>

enum { TASKS = 2 };

struct entry {
    const char *name;
    coax_task *task;
    coax_waker waker; /* of the await that it is suspended in */
};

static struct entry entries[TASKS] = {{.name = "ping"}, {.name = "pong"}};
static struct entry *ready[TASKS];
static unsigned first_ready, ready_count;
static int clock_ticks;

static void push_back(struct entry *entry) { ready[(first_ready + ready_count++) % TASKS] = entry; }

static struct entry *pop_front(void) {
    struct entry *entry = ready[first_ready];
    first_ready = (first_ready + 1) % TASKS;
    ready_count--;
    return entry;
}

/* Already done: the result is returned, and the task does not suspend. */
static int start_reading_clock(void *data, coax_waker waker) {
    (void)data;
    (void)waker;
    return clock_ticks;
}

/* Suspend until woken: the scheduler wakes the task when its turn comes again. */
static int start_waiting_for_turn(void *data, coax_waker waker) {
    struct entry *self = data;
    self->waker = waker;
    push_back(self);
    return COAX_PENDING;
}

static void stop_waiting(void *data, coax_waker waker, int error) {
    (void)data;
    coax_wake(waker, error);
}

/* Hand over: the task that waits on the baton runs next, and this one waits there in its place. */
struct baton {
    coax_waker waiting;
    int value;
};

static int start_passing(void *data, coax_waker waker) {
    struct baton *baton = data;
    coax_waker next = baton->waiting;
    baton->waiting = waker;
    coax_hand_over(next, ++baton->value);
    return COAX_PENDING;
}

static co_async int run_legs(const char *name, struct baton *baton) {
    for (;;) {
        int leg = co_try co_await coax_await(start_passing, stop_waiting, baton);
        if (leg > 4) return 0;
        printf("%s runs leg %d\n", name, leg);
    }
}

static co_async int take_turns(struct entry *self) {
    for (int turn = 0; turn < 2; turn++) {
        printf("%s at tick %d\n", self->name, co_await coax_await(start_reading_clock, NULL, NULL));
        co_try co_await coax_await(start_waiting_for_turn, stop_waiting, self);
    }
    if (self != &entries[TASKS - 1]) return 0;

    struct baton baton = {.value = -1};
    co_race (NULL) {
        co_spawn run_legs("left", &baton);
        co_spawn run_legs("right", &baton);
    }
    return 0;
}

int main(void) {
    for (int i = 0; i < TASKS; i++) {
        entries[i].task = co_task(take_turns(&entries[i]));
        push_back(&entries[i]);
    }
    for (; ready_count; clock_ticks++) {
        struct entry *entry = pop_front();
        coax_wake(entry->waker, 0); /* the first time it names no await, and does nothing */
        if (!coax_resume(entry->task)) continue;
        printf("%s is done\n", entry->name);
        coax_discard(entry->task);
    }
    return 0;
}
