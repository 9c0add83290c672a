/* An address stays good across suspensions for as long as C says that its object lives. */
#include "scenario.h"

#include <stdint.h>

struct text {
    char letters[8];
};

static co_async void fill(char *to, const char *from) {
    co_await pause_once();
    memcpy(to, from, strlen(from) + 1);
}

static co_async int read_later(const int *from) {
    co_await pause_once();
    return *from;
}

static co_async void note_later(const char *text) {
    co_await pause_once();
    note(text);
}

static struct text make_text(void) { return (struct text){"temp"}; }

static co_async int of_parameters(int number, const int fixed, struct text text) {
    const int *kept = &number;
    co_await note_later(text.letters);
    number++;
    return *kept + co_await read_later(&fixed);
}

static co_async void variables(void) {
    int number = 1;
    int *kept = &number;
    char array[] = "array";
    struct {
        int before;
        struct text inner;
    } nested = {0};
    co_await fill(nested.inner.letters, array);
    *kept = 2;
    CHECK(kept == &number && number == 2 && sizeof array == 6);
    CHECK_TEXT("array", nested.inner.letters);
    CHECK_EQ(12, co_await of_parameters(1, 10, make_text()));
    CHECK_EVENTS("temp");
}

static co_async void literals_and_temporaries(void) {
    const int *kept = &(int){noted("", 4)};
    CHECK_EQ(2, co_await read_later((int[]){1, 2} + 1));
    co_await note_later(make_text().letters);
    const struct { const int *inner; } *outer = &(__typeof__(*outer)){&(int){co_await later(5)}};
    co_await pause_once();
    CHECK_EQ(9, *kept + *outer->inner);
    CHECK_EVENTS("temp");
    for (int i = 0; co_await read_later(&(int){i}) < 2; i++) note("i");
    CHECK_EVENTS("ii");
    const int *after =
        &(int){co_await later(6)}; /* no suspension follows, and it must still live */
    overwrite_stack();
    CHECK_EQ(6, *after);
}

static co_async void alignment(void) {
    _Alignas(32) char small[3];
    char page[10] __attribute__((aligned(4096)));
    long double wide;
    char large[100000];
    const void *addresses[] = {small, page, &wide, large};
    co_await fill(large + sizeof large - 2, "x");
    CHECK(addresses[0] == small && (uintptr_t)addresses[0] % 32 == 0);
    CHECK(addresses[1] == page && (uintptr_t)addresses[1] % 4096 == 0 && __alignof__(page) == 4096);
    CHECK(addresses[2] == &wide && (uintptr_t)addresses[2] % _Alignof(long double) == 0);
    CHECK_EQ('x', large[sizeof large - 2]);
}

static co_async void jumped_past(void) {
    for (int which = 0; which < 2; which++) {
        switch (which) {
            char shared[8];
        case 0: co_await fill(shared, "zero"); goto show;
        default:
            co_await fill(shared, "one");
        show:
            note(shared);
        }
    }
    CHECK_EVENTS("zeroone");
}

/* C11 6.2.4p6: the object lives for the whole block, however often its declaration is reached. */
static co_async void declared_twice(void) {
    int *first = NULL;
again:
    co_await pause_once();
    if (first) CHECK_EQ(7, *first);
    int number = 7;
    if (!first) {
        first = &number;
        goto again;
    }
    CHECK(first == &number);
}

static co_async void taken_in_an_earlier_turn(void) {
    int number = 0;
    int *kept = NULL;
    for (int turn = 0; turn < 3; turn++) {
        co_await pause_once();
        if (kept) ++*kept;
        kept = &number;
    }
    CHECK_EQ(2, number);
}

static int plain_loop_over_literals(void) {
    int sum = 0;
    for (const int *at = &(int){1}; co_try * at < 4; at = &(int){co_try * at + 1}) {
        overwrite_stack();
        sum += *at;
    }
    return sum;
}

#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define FIFTY(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5)
#define DECLARE(n)                                                                                 \
    int held##n = n;                                                                               \
    const int kept##n = co_await read_later(&held##n);
#define PAUSE(n) co_await pause_once();
#define ADD(n) sum += held##n + kept##n;

/* More than frames take, so the rest go in a table. */
static co_async void crowds(void) {
    FIFTY(DECLARE)
    FIFTY(PAUSE)
    int sum = 0;
    FIFTY(ADD)
    CHECK_EQ(3450, sum);
}

/* Named like the library's own functions, which leave no frame when they only pass a result on. */
static co_async int coax_test_forward(int number) { return co_await read_later(&number); }

co_async int main(void) {
    co_await both_ways(variables);
    co_await both_ways(literals_and_temporaries);
    co_await both_ways(alignment);
    co_await both_ways(jumped_past);
    co_await both_ways(declared_twice);
    co_await both_ways(taken_in_an_earlier_turn);
    co_await both_ways(crowds);
    CHECK_EQ(6, plain_loop_over_literals());
    CHECK_EQ(3, co_await coax_test_forward(3));
}
