/* The workloads of run.py on coax. */
#include "../peers/micro/common/bench.h"

#include <coax.h>
#include <stdbool.h>

enum { WIDTH_MAX = 64, PERMITS = 4 };

struct large {
    u64 words[32];
};

static u64 n, width, capacity;
static coax_loops *other; /* NULL on one thread */

#define NEW_CHANNEL(T)                                                                             \
    (other ? coax_channel_new_shared(T, capacity) : coax_channel_new(T, capacity))

/* With two threads, the first task and every second one after it go to the other. */
static co_async void place(u64 index, coax_task *task) {
    if (other && index % 2 == 0) co_await coax_run_on(other, 0, task);
    else co_await coax_join(task);
}

/* Streams */

static co_async int produce(coax_channel(u64) items, u64 first) {
    for (u64 i = first; i < n; i += width) co_try co_await coax_channel_send(items, value(i));
    return 0;
}

static co_async u64 stream(void) {
    coax_channel(u64) items = NEW_CHANNEL(u64);
    co_defer coax_channel_free(items);
    u64 sum = 0;
    co_scope {
        for (u64 i = 0; i < width; i++) co_spawn place(i, co_task(produce(items, i)));
        for (u64 i = 0, item; i < n && co_await coax_channel_receive(items, &item) == 0; i++)
            sum += item;
    }
    return sum;
}

static co_async int produce_large(coax_channel(struct large) items) {
    struct large item = {0};
    for (u64 i = 0; i < n; i++) {
        item.words[31] = value(i);
        co_try co_await coax_channel_send(items, item);
    }
    return 0;
}

static co_async u64 stream_large(void) {
    coax_channel(struct large) items = NEW_CHANNEL(struct large);
    co_defer coax_channel_free(items);
    u64 sum = 0;
    co_scope {
        co_spawn place(0, co_task(produce_large(items)));
        struct large item;
        for (u64 i = 0; i < n && co_await coax_channel_receive(items, &item) == 0; i++)
            sum += item.words[31];
    }
    return sum;
}

/* Selects */

static coax_channel(u64) inputs[WIDTH_MAX];
static coax_case cases[WIDTH_MAX + 1];
static u64 selected;

static co_async u64 select_ready(void) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_await coax_channel_send(inputs[i & (width - 1)], value(i));
        if (co_await coax_select_among(cases, width) >= 0) sum += selected;
    }
    return sum;
}

static co_async int ask(coax_channel(u64) replies, u64 *sum) {
    for (u64 i = 0, reply; i < n; i++) {
        co_try co_await coax_channel_send(inputs[i & (width - 1)], i);
        co_try co_await coax_channel_receive(replies, &reply);
        *sum += reply;
    }
    return 0;
}

static co_async u64 answer(bool has_timeout) {
    coax_channel(u64) replies = NEW_CHANNEL(u64);
    co_defer coax_channel_free(replies);
    u64 sum = 0;
    co_scope {
        co_spawn place(0, co_task(ask(replies, &sum)));
        for (u64 i = 0; i < n; i++) {
            if (has_timeout) cases[width] = coax_on_deadline(coax_now() + 10 * COAX_SECOND);
            if (co_await coax_select_among(cases, width + has_timeout) >= 0)
                co_await coax_channel_send(replies, value(selected));
        }
    }
    return sum;
}

static co_async u64 merge(void) {
    u64 sum = 0;
    co_scope {
        for (u64 i = 0; i < width; i++) co_spawn place(0, co_task(produce(inputs[i], i)));
        for (u64 i = 0; i < n && co_await coax_select_among(cases, width) >= 0; i++)
            sum += selected;
    }
    return sum;
}

static co_async u64 select_workload(Args args) {
    for (u64 i = 0; i < width; i++) {
        inputs[i] = NEW_CHANNEL(u64);
        cases[i] = coax_on_receive(inputs[i], &selected);
    }
    co_defer for (u64 i = 0; i < width; i++) coax_channel_free(inputs[i]);
    if (is(args, "select_ready")) return co_await select_ready();
    if (is(args, "merge")) return co_await merge();
    return co_await answer(is(args, "select_timeout"));
}

/* Locks */

static u64 total;

static NOINLINE void add(u64 i) { total += value(i); }

static co_async int use_mutex(coax_mutex *mutex, u64 first) {
    for (u64 i = first; i < n; i += width) {
        co_try co_await coax_mutex_lock(mutex);
        if (width > 1) co_await coax_reschedule();
        add(i);
        coax_mutex_unlock(mutex);
    }
    return 0;
}

static co_async int use_semaphore(coax_semaphore *semaphore, u64 first) {
    for (u64 i = first; i < n; i += width) {
        co_try co_await coax_semaphore_acquire(semaphore);
        if (width > 1) co_await coax_reschedule();
        add(i);
        coax_semaphore_release(semaphore);
    }
    return 0;
}

static co_async u64 lock_workload(bool is_mutex) {
    coax_mutex mutex = {0};
    coax_semaphore semaphore = {.permits = PERMITS};
    co_scope {
        for (u64 i = 0; i < width; i++) {
            if (is_mutex) co_spawn use_mutex(&mutex, i);
            else co_spawn use_semaphore(&semaphore, i);
        }
    }
    return total;
}

static co_async u64 run(Args args) {
    if (is(args, "stream")) return co_await stream();
    if (is(args, "stream_large")) return co_await stream_large();
    if (is(args, "mutex") || is(args, "semaphore"))
        return co_await lock_workload(is(args, "mutex"));
    return co_await select_workload(args);
}

co_async int main(int argc, char **argv) {
    if (argc != 6) return 2;
    Args args = parse_args(4, argv);
    n = args.n;
    width = strtoull(argv[4], NULL, 10);
    capacity = strtoull(argv[5], NULL, 10);
    if (args.threads > 1) co_try coax_loops_start(&other, 1);
    co_defer co_await coax_loops_close(other);
    u64 start = wall_ns();
    u64 sum = co_await run(args);
    printf("%f %" PRIu64 "\n", (double)(wall_ns() - start) / (double)n, sum);
    return 0;
}
