/* Correct code that a careless editor view would warn about. Exits 0 when built by coaxcc. */
#include <coax.h>

#include <stdlib.h>

struct point {
    int x, y;
};

__attribute__((warn_unused_result)) static int positive(int n) { return n > 0 ? n : -1; }

static co_async int later(int n) {
    co_try co_await coax_reschedule();
    return n;
}

static co_async int in_time(int n) {
    co_timeout (COAX_SECOND) { return co_await later(n); }
}

static co_async int first_of_two(void) {
    int winner = -1;
    for (;;) {
        co_race (&winner) {
            co_spawn coax_sleep(COAX_SECOND);
            co_spawn later(0);
            break;
        }
    }
    return winner;
}

static co_async int checked(int n) {
    int status = positive(n);
    co_try status;
    co_try positive(n);
    char *block = malloc(8);
    co_defer free(block);
    co_defer (void)co_await later(0);
    int result;
    co_scope {
        result = co_spawn later(n);
        co_try co_spawn later(n);
        coax_set_deadline(co_this_scope, COAX_NEVER);
    }
    co_shield { result += co_await later(n++) + co_await later(n++); }
    co_parallel { n = co_spawn later(n); }
    co_offload { result += positive(n) - n; }
    co_timeout (COAX_SECOND) {
        co_await later(0);
    } else {
        result = 0;
    }
    return result;
}

static co_generator struct point diagonal(int count) {
    if (count <= 0) return;
    for (int i = 0; i < count; i++) co_yield (struct point){i, i};
}

static co_async co_generator const char *digits(void) {
    char text[2] = "0";
    for (; text[0] < '3'; text[0]++) {
        co_try co_await later(0);
        co_yield text;
    }
}

static co_async int generated(void) {
    int sum = 0;
    co_for (struct point p, diagonal(3)) sum += p.x;
    co_try co_for (const char *text, digits()) { sum += *text - '0'; }
    int status;
    co_for (const char *text, digits(), &status) {
        if (*text == '1') break;
    }
    coax_iterator(struct point) points = co_begin(diagonal(2));
    co_defer coax_stop(points);
    for (struct point p; coax_next(points, &p) > 0;) sum += p.y;
    return sum + status;
}

static co_async int total(void) {
    co_async int (*handler)(int) = in_time;
    return co_await handler(1) + co_await first_of_two() + co_await checked(1) +
           co_await generated();
}

int main(void) {
    int sum;
    if (coax_run(co_task(sum = total())) < 0) return 2;
    return sum == 1 + 1 + 4 + 7 ? 0 : 1;
}
