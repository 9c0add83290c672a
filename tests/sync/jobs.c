/* The job runner keeps to its limit, stops at the first failure, and leaves nothing running. */
#include "sync/support.h"

struct record {
    size_t started, in_flight, most_in_flight, cancelled;
    size_t failing; /* the index of the job that fails; those after it hang */
    bool suspends;
};

static co_async int job(size_t index, void *data) {
    struct record *record = data;
    CHECK_EQ(record->started++, index);
    if (++record->in_flight > record->most_in_flight) record->most_in_flight = record->in_flight;
    co_defer record->in_flight--;
    if (index > record->failing) {
        record->cancelled++;
        return co_await coax_sleep(COAX_NEVER);
    }
    if (record->suspends) co_await settle();
    return index == record->failing ? -EIO : 1;
}

static co_async void runs_all(size_t count, size_t limit, bool suspends) {
    struct record record = {.failing = SIZE_MAX, .suspends = suspends};
    CHECK_EQ(0, co_await coax_run_jobs(count, limit, job, &record));
    CHECK_EQ(count, record.started);
    CHECK_EQ(0, record.in_flight);
    CHECK_EQ(!suspends ? 1 : count < limit ? count : limit, record.most_in_flight);
}

static co_async void fails_fast(size_t limit, bool suspends) {
    struct record record = {.failing = 4, .suspends = suspends};
    CHECK_EQ(-EIO, co_await coax_run_jobs(1000, limit, job, &record));
    CHECK_EQ(suspends ? 3 : 0, record.cancelled);
    CHECK_EQ(5 + record.cancelled, record.started);
    CHECK_EQ(0, record.in_flight);
}

/* These jobs take no notice of cancellation, so the runner must. */
static co_async void stops_at_a_deadline(bool suspends) {
    struct record record = {.failing = SIZE_MAX, .suspends = suspends};
    co_timeout (COAX_MILLISECOND) {
        CHECK_EQ(-ETIMEDOUT, co_await coax_run_jobs(SIZE_MAX, 4, job, &record));
    }
    CHECK_EQ(0, record.in_flight);
}

co_async int main(void) {
    co_await runs_all(100, 7, true);
    co_await runs_all(100, 1, true);
    co_await runs_all(5, SIZE_MAX, true);
    co_await runs_all(0, 3, true);
    co_await runs_all(100000, 3, false);
    co_await fails_fast(4, true);
    co_await fails_fast(SIZE_MAX, false);
    co_await stops_at_a_deadline(true);
    co_await stops_at_a_deadline(false);
    CHECK_EQ(-EINVAL, co_await coax_run_jobs(1, 0, job, NULL));
    return 0;
}
