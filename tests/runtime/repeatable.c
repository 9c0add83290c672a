/* <coax/testing.h>, names and counters; and coax's own streams, channels and locks under them. */
#include "check.h"

#include <coax.h>
#include <coax/testing.h>

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

#define HOUR (3600 * COAX_SECOND)

static co_async void an_hour_takes_no_time(void) {
    coax_use_virtual_clock(true);
    int64_t start = coax_now();
    coax_event never = {0};
    co_timeout (HOUR) { CHECK_EQ(-ETIMEDOUT, co_await coax_event_wait(&never)); }
    CHECK(coax_now() - start >= HOUR && coax_now() - start < HOUR + COAX_MILLISECOND);

    /* Neither computing nor real work may be stuck or overtaken. */
    co_timeout (COAX_MILLISECOND) {
        while (!coax_cancelled()) continue;
    }
    co_timeout (HOUR) {
        co_offload
            usleep(30000);
        CHECK_EQ(0, coax_cancelled());
    }
    int64_t end = coax_now();
    coax_use_virtual_clock(false);
    CHECK_EQ(0, co_await coax_sleep(COAX_MILLISECOND));
    CHECK(coax_now() > end);
}

static co_async void note_turns(uint64_t *order, unsigned digit) {
    for (int turn = 0; turn < 4; turn++) {
        co_await coax_reschedule();
        *order = *order * 4 + digit;
    }
}

static co_async uint64_t order_with(uint64_t seed) {
    uint64_t order = 0;
    coax_shuffle(seed);
    co_scope {
        for (unsigned digit = 0; digit < 4; digit++) co_spawn note_turns(&order, digit);
    }
    coax_stop_shuffling();
    return order;
}

static co_async int fail_by_chance(void *runs) {
    ++*(int *)runs;
    co_await coax_sleep(HOUR);
    return coax_test_random(5) ? 0 : -EDOM;
}

enum { LINES = 40 };

static co_async void write_lines(coax_stream *out, coax_mutex *mutex) {
    for (int i = 0; i < LINES; i++) {
        CHECK_EQ(0, co_await coax_mutex_lock(mutex));
        CHECK_EQ(0, co_await coax_write(out, "hello, ", 7));
        co_await coax_reschedule();
        CHECK_EQ(0, co_await coax_write(out, "you\n", 4));
        coax_mutex_unlock(mutex);
    }
}

static co_async void write_and_close(coax_stream *out) {
    coax_mutex mutex = {0};
    co_scope {
        for (int i = 0; i < 3; i++) co_spawn write_lines(out, &mutex);
    }
    CHECK_EQ(0, co_await coax_close(out));
}

static co_async int lines_survive_any_order(void *data) {
    (void)data;
    coax_stream *in;
    coax_stream *out;
    co_try coax_memory_pair(&in, &out,
                            (coax_faults){.read_max = 9, .delay_max_ns = 1000000, .capacity = 50});
    co_defer co_await coax_close(in);
    co_scope {
        co_spawn write_and_close(out);
        char line[12] = "";
        for (int i = 0; i < 3 * LINES; i++) {
            int error;
            do {
                co_timeout (COAX_MILLISECOND) { error = co_await coax_read_exactly(in, line, 11); }
            } while (error == -ETIMEDOUT);
            CHECK_EQ(0, error);
            CHECK_TEXT("hello, you\n", line);
        }
        CHECK_EQ(0, co_await coax_read(in, line, 1));
    }
    return 0;
}

static co_async void a_reset_comes_after_so_many_bytes(void) {
    coax_stream *in;
    coax_stream *out;
    CHECK_EQ(0, coax_memory_pair(&in, &out, (coax_faults){.read_max = 1, .reset_after = 2}));
    CHECK_EQ(0, co_await coax_write(out, "abc", 3));
    char bytes[8];
    CHECK_EQ(1, co_await coax_read(in, bytes, sizeof bytes));
    CHECK_EQ(1, co_await coax_read(in, bytes, sizeof bytes));
    CHECK_EQ(-ECONNRESET, co_await coax_read(in, bytes, sizeof bytes));
    CHECK_EQ(-ECONNRESET, co_await coax_read(out, bytes, sizeof bytes));
    CHECK_EQ(0, coax_reset_pair(in));
    co_await coax_close(in);
    co_await coax_close(out);
}

static co_async void a_cancelled_read_loses_nothing(coax_sweep *sweep) {
    coax_stream *in;
    coax_stream *out;
    CHECK_EQ(0, coax_memory_pair(&in, &out, (coax_faults){.read_max = 1, .delay_max_ns = HOUR}));
    CHECK_EQ(0, co_await coax_write(out, "abcd", 4));
    char bytes[5] = "";
    int result;
    co_await coax_sweep_run(sweep, co_task(result = coax_read_exactly(in, bytes, 4)));
    if (result) CHECK_EQ(0, co_await coax_read_exactly(in, bytes, 4));
    CHECK_TEXT("abcd", bytes);
    co_await coax_close(in);
    co_await coax_close(out);
}

struct large {
    long words[4];
};

static co_async struct large renamed(long word) {
    co_await coax_name_task("short");
    co_await coax_reschedule();
    co_await coax_name_task("a name that needs a larger frame than the first did");
    return (struct large){{1, 2, 3, word}};
}

static co_async void names_and_counters(void) {
    struct large results[3];
    coax_count_frames();
    co_scope {
        for (int i = 0; i < 3; i++) results[i] = co_spawn renamed(i);
        CHECK_EQ(4, coax_read_counters().tasks);
        CHECK_EQ(3, coax_read_counters().queue_length);
        usleep(20000);
    }
    CHECK(coax_read_counters().lag_ns >= 20 * COAX_MILLISECOND);
    for (int i = 0; i < 3; i++) CHECK_EQ(i, results[i].words[3]);
    coax_frame_bucket buckets[COAX_FRAME_BUCKETS];
    coax_read_frame_sizes(buckets);
    coax_frame_bucket tasks = buckets[coax__size_class(sizeof(coax__strand))];
    CHECK(tasks.hits + tasks.misses >= 3);
}

static co_async uint64_t choices_with(uint64_t seed) {
    coax_shuffle(seed);
    co_defer coax_stop_shuffling();
    uint64_t choices = 0;
    for (int i = 0; i < 64; i++)
        choices = choices << 1 |
                  (uint64_t) co_await coax_select(coax_on_deadline(0), coax_on_deadline(0));
    return choices;
}

co_async int main(void) {
    co_await an_hour_takes_no_time();
    CHECK_EQ(co_await order_with(1), co_await order_with(1));
    CHECK(co_await order_with(1) != co_await order_with(2));
    CHECK(co_await choices_with(1) == co_await choices_with(1));
    CHECK(co_await choices_with(1) != co_await choices_with(2));
    setenv("COAX_SEED", "7", 1);
    int runs = 0;
    CHECK_EQ(-EDOM, co_await coax_explore(100, fail_by_chance, &runs));
    char seed[16];
    snprintf(seed, sizeof seed, "%d", 7 + runs - 1);
    setenv("COAX_SEED", seed, 1);
    CHECK_EQ(-EDOM, co_await coax_explore(1, fail_by_chance, &runs));
    CHECK_EQ(0, co_await coax_explore(30, lines_survive_any_order, NULL));
    co_await a_reset_comes_after_so_many_bytes();
    coax_use_virtual_clock(true);
    CHECK(co_await coax_sweep_cancellation(a_cancelled_read_loses_nothing, NULL) > 4);
    coax_use_virtual_clock(false);
    co_await names_and_counters();
}
