#include "server/throttle.h"

#include <inttypes.h>
#include <stdio.h>

/* So many failures may come at once, and one is forgotten in each period. */
static const struct limit {
    bool is_by_name;
    int64_t burst, period_ms;
    const char *whose;
} limits[] = {{true, 5, 12000, "for this name from this address"},
              {false, 30, 2000, "from this address, for any name"}};

enum { LIMIT_COUNT = sizeof limits / sizeof *limits };

struct subject {
    char text[sizeof "0123456789abcdef:" + NAME_SIZE_MAX];
};

static struct subject subject_of(const struct request *request, const struct limit *limit,
                                 const char *name) {
    struct subject subject;
    snprintf(subject.text, sizeof subject.text, "%" PRIx64 ":%s", request->connection->origin,
             limit->is_by_name ? name : "");
    return subject;
}

co_async int throttle_check(struct request *request, const char *name) {
    const char *whose = NULL;
    int64_t longest_ms = 0;
    coax_sql *db = request->connection->worker->db;
    for (const struct limit *limit = limits; limit < limits + LIMIT_COUNT; limit++) {
        struct subject subject = subject_of(request, limit, name);
        int64_t left_ms = co_try co_await store_penalty_left(db, subject.text);
        int64_t wait_ms = left_ms - (limit->burst - 1) * limit->period_ms;
        if (wait_ms <= longest_ms) continue;
        longest_ms = wait_ms;
        whose = limit->whose;
    }
    if (!whose) return 0;
    return refuse(request, "rate limit: too many failed logins %s; try again in %" PRId64 " s",
                  whose, (longest_ms + 999) / 1000);
}

co_async int throttle_count_failure(struct request *request, const char *name) {
    coax_sql *db = request->connection->worker->db;
    for (const struct limit *limit = limits; limit < limits + LIMIT_COUNT; limit++) {
        struct subject subject = subject_of(request, limit, name);
        co_try co_await store_add_failure(db, subject.text, limit->period_ms);
    }
    return 0;
}
