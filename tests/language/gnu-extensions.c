/* Statement expressions, cleanup attributes, local labels and inline assembly around awaits. */
#include "scenario.h"

#define LARGER(a, b)                                                                               \
    ({                                                                                             \
        __typeof__(a) first = (a);                                                                 \
        __auto_type second = (b);                                                                  \
        first > second ? first : second;                                                           \
    })

#define RETRY(call)                                                                                \
    ({                                                                                             \
        __label__ again;                                                                           \
        int tries = 0;                                                                             \
    again:                                                                                         \
        if ((call) < 0 && ++tries < 3) goto again;                                                 \
        tries;                                                                                     \
    })

#define OR_RETURN(call)                                                                            \
    ({                                                                                             \
        int status = (call);                                                                       \
        if (status < 0) return status;                                                             \
        status;                                                                                    \
    })

static co_async int leaves_from_inside(int outcome) {
    co_defer note("d");
    return 1 + OR_RETURN(co_await later(outcome));
}

static co_async void statement_expressions(void) {
    int first = 100;
    CHECK_EQ(9, LARGER(co_await later(3), 4) + LARGER(2, co_await later(5)));
    CHECK_EQ(100, first);
    CHECK_EQ(3, RETRY(co_await later(-1)) + RETRY(co_await later(0)));
    CHECK_EQ(3, co_await leaves_from_inside(2));
    CHECK_EQ(-EIO, co_await leaves_from_inside(-EIO));
    CHECK_EQ(0, first < 0 && ({ co_await noted_later("x", 1); }));
    CHECK_EQ('s', ({
                 struct local {
                     char text[4];
                 } value = {"s"};
                 const char *text = value.text;
                 co_defer note("i");
                 co_await pause_once();
                 *text;
             }));
    for (int i = 0; i < 3; i++) {
        co_defer note(".");
        first += ({
            if (i == 0) continue;
            if (i == 2) break;
            i;
        });
    }
    CHECK_EQ(101, first);
    CHECK_EVENTS("ddi...");
}

#define WITHIN(ns, call)                                                                           \
    ({                                                                                             \
        int outcome;                                                                               \
        co_timeout (ns) { outcome = (call); }                                                      \
        outcome;                                                                                   \
    })

#define CONSTANT_IF_POSSIBLE(n)                                                                    \
    __builtin_choose_expr(__builtin_constant_p(n), n, ({ noted("x", n); }))

static co_async int macros_of_many_kinds(int size) {
    char fixed[CONSTANT_IF_POSSIBLE(8)] = "f";
    CHECK_EQ(4, LARGER(WITHIN(COAX_NEVER, co_await later(4)), 3));
    size += ({
        char scratch[size];
        co_try(int) sizeof scratch;
    });
    return co_await noted_later(fixed, size);
}

static void note_pointed(const char **text) { note(*text); }

#define NOTED_AT_END __attribute__((cleanup(note_pointed)))

static co_async int with_cleanups(bool leaves_early) {
    NOTED_AT_END const char *first = "1", *second = "2";
    co_defer note("d");
    co_await noted_later("s", 0);
    if (leaves_early) return 1;
    const char *third NOTED_AT_END = "x";
    co_await pause_once();
    third = "3";
    return *first + *second + *third;
}

static co_async void cleanups(void) {
    co_await with_cleanups(true);
    CHECK_EVENTS("sd21");
    co_await with_cleanups(false);
    CHECK_EVENTS("s3d21");
    {
        int turns = 0;
    again:;
        NOTED_AT_END const char *each = "t";
        if (co_await later(++turns) < 3) goto again;
        note(each);
    }
    CHECK_EVENTS("tttt");
}

static co_async void assembly(void) {
    int value = co_await later(1);
    int in_memory = 2;
    co_await pause_once();
    __asm__ volatile("" : "+r"(value), "+m"(in_memory) : "r"(co_await later(3)));
    co_await pause_once();
    CHECK_EQ(3, value + in_memory);
#ifdef __x86_64__
    {
        co_defer note("d");
        __asm__ goto("jmp %l[out]" : : : : out);
        note("x");
    }
out:
    CHECK_EVENTS("d");
#endif
}

static co_async void flexible_arrays_and_pragmas(void) {
    struct packet {
        int count;
        short items[];
    } *packet = malloc(sizeof *packet + 4 * sizeof *packet->items);
    co_defer free(packet);
    packet->count = 0;
#pragma GCC unroll 2
    while (co_await later(packet->count) < 4) packet->count++;
#pragma GCC unroll 2
    for (int i = 0; i < packet->count; i++) packet->items[i] = (short)co_await later(i);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
    CHECK(co_await later(0) < strlen(events) + 1);
#pragma GCC diagnostic pop
    CHECK_EQ(3, packet->items[3]);
    CHECK_EQ(sizeof(int), __builtin_offsetof(struct packet, items[0]));
}

static int computed_goto_beside_a_defer(int which) {
    static const void *const targets[] = {&&even, &&odd};
    co_defer note("d");
    goto *targets[which % 2];
even:
    return 0;
odd:
    return 1;
}

co_async int main(void) {
    co_await both_ways(statement_expressions);
    co_await both_ways(cleanups);
    CHECK_EQ(6, co_await macros_of_many_kinds(3));
    CHECK_EVENTS("f");
    co_await both_ways(assembly);
    co_await both_ways(flexible_arrays_and_pragmas);
    CHECK_EQ(1, computed_goto_beside_a_defer(3));
    CHECK_EVENTS("d");
}
