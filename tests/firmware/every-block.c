/* Takes each kind of memory that the report has to count, and tells how much that came to. */
#include "support.h"

struct large {
    int words[50];
};

struct pair {
    int first, second;
};

static co_async int nap(void) { return co_await coax_sleep(COAX_MILLISECOND); }

static co_async struct large make_large(int seed) {
    struct large large = {{seed}};
    (void)co_await nap();
    return large;
}

static co_async int sum_of(const int *numbers) {
    co_try co_await nap();
    return numbers[0] + numbers[1];
}

static co_async co_generator int slowly(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e,
                                        int64_t f, int64_t g, int64_t h, int64_t i) {
    co_defer(void) co_await nap();
    for (int round = 0; round < 2; round++) {
        co_try co_await nap();
        co_yield (int)(a + b + c + d + e + f + g + h + i);
    }
}

static co_async int send_pairs(coax_channel(struct pair) pairs) {
    co_try co_for (int sum, slowly(1, 2, 3, 4, 5, 6, 7, 8, 9)) co_try co_await coax_channel_send(
        pairs, (struct pair){sum, co_await sum_of((int[]){1, 2})});
    return 0;
}

#define FOUR_DEFERS(statement)                                                                     \
    co_defer {                                                                                     \
        co_defer {                                                                                 \
            co_defer {                                                                             \
                co_defer { statement }                                                             \
            }                                                                                      \
        }                                                                                          \
    }

/* Each defer that awaits has a scope. These outweigh the report's margin on the rest. */
static co_async void defer_deeply(void) {
    FOUR_DEFERS(FOUR_DEFERS(FOUR_DEFERS(FOUR_DEFERS(FOUR_DEFERS(FOUR_DEFERS(co_await nap();))))))
}

static co_async void use_everything(void) {
    coax_channel(struct pair) pairs = coax_channel_new(struct pair, 0);
    struct large large;
    co_scope {
        large = co_spawn make_large(7);
        co_spawn send_pairs(pairs);
        for (int i = 0; i < 2; i++) {
            struct pair pair;
            co_race (NULL) {
                co_spawn nap();
                co_spawn coax_sleep(COAX_NEVER);
            }
            CHECK(co_await coax_select(coax_on_receive(pairs, &pair),
                                       coax_on_deadline(COAX_NEVER)) == 0);
            CHECK(pair.first == 45 && pair.second == 3);
        }
    }
    CHECK(large.words[0] == 7);
    co_await defer_deeply();
}

int main(void) {
    coax_set_memory_handler(give_on_demand);
    CHECK(coax_run(co_task(use_everything())) == 0);
    coax_board_log("all: %u", (unsigned)bytes_given);
    return 0;
}
