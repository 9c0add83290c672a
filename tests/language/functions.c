/* Any parameters and any result, called directly or through any kind of pointer. */
#include "scenario.h"

#include <stdarg.h>

struct large {
    const long first;
    char rest[3000];
};

struct small {
    char a, b, c;
};

typedef int triple[3];
typedef co_async int handler(int);

#define IDENTITY(name, T)                                                                          \
    static co_async T name(T value) {                                                              \
        co_await pause_once();                                                                     \
        return value;                                                                              \
    }
IDENTITY(same_bool, bool)
IDENTITY(same_char, signed char)
IDENTITY(same_wide, long long)
IDENTITY(same_float, float)
IDENTITY(same_precise, long double)
IDENTITY(same_small, struct small)
IDENTITY(same_large, struct large)

static co_async struct large passed_on(long first) {
    struct large value = {first, {[2999] = 'z'}};
    return co_await same_large(co_await same_large(value));
}

static co_async void results(void) {
    CHECK(co_await same_bool(true) && co_await same_char(-3) == -3 && co_await same_wide(-1) == -1);
    CHECK(co_await same_float(1.5F) == 1.5F && co_await same_precise(1.0L / 3) == 1.0L / 3);
    CHECK_EQ(3, (co_await same_small((struct small){1, 2, 3})).c);
    struct large large = co_await passed_on(9);
    CHECK(large.first == 9 && large.rest[2999] == 'z');
    co_await passed_on(0);
}

static co_async long first_later(const struct large *large) {
    co_await pause_once();
    return large->first;
}

/* These stay where they were received, or are copied to the pool from there. */
static co_async long keeps_records(struct large large, const struct small fixed, int depth) {
    if (depth) return co_await keeps_records(large, fixed, depth - 1);
    struct large pooled = co_await same_large(large);
    struct small small = co_await same_small(fixed), other = co_await same_small(small);
    for (int turn = 0; turn < 2; turn++) {
        struct small small = co_await same_small((struct small){other.c, 0, (char)turn});
        other = small;
    }
    return co_await first_later(&large) + co_await first_later(&pooled) + small.b + other.c;
}

static co_async void records(void) {
    struct large large = {100, {0}};
    struct small small = {1, 20, 3};
    CHECK_EQ(221, co_await keeps_records(large, small, 100)); /* deep enough to bounce */
    long result = 0;
    co_await coax_join(co_task(result = keeps_records(large, small, 0)));
    CHECK_EQ(221, result);
}

static int twice(int n) { return 2 * n; }

static co_async int adjusted(const int array[static 2], triple named, int function(int), int count,
                             const int counted[count], int last[const]) {
    co_await pause_once();
    return array[1] + named[2] + function(counted[count - 1]) + *last;
}

static co_async int (*pick(void))(int) {
    co_await pause_once();
    return twice;
}

static co_async int named_like_its_parameter(int named_like_its_parameter) {
    return co_await later(named_like_its_parameter);
}

static co_async int first_of(va_list *arguments) {
    return va_arg(*arguments, int) + co_await later(0);
}

static int run_variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    int result = 0;
    coax_task *task = co_task(result = first_of(&arguments));
    while (!coax_resume(task)) continue;
    coax_discard(task);
    va_end(arguments);
    return result;
}

static co_async void parameters(void) {
    triple numbers = {1, 2, 3};
    CHECK_EQ(12, co_await adjusted(numbers, numbers, twice, 3, numbers, numbers));
    CHECK_EQ(8, (co_await pick())(4));
    CHECK_EQ(5, co_await named_like_its_parameter(5));
    CHECK_EQ(6, run_variadic(1, 6));
}

static handler negate;
static co_async int negate(int n) { return -co_await later(n); }

static handler *lookup(int index) { return index ? negate : later; }

static co_generator handler *handlers(void) { co_yield negate; }

static co_async void pointers(void) {
    co_for (__auto_type each, handlers()) CHECK_EQ(-1, co_await each(1));
    static const struct {
        const char *name;
        co_async int (*run)(int);
    } table[] = {{"later", later}, {.run = &negate}};
    co_async int (*chosen)(int) = table[1].run;
    void (*stored)(void) = (void (*)(void))negate;
    CHECK_EQ(0, co_await table[0].run(1) + co_await (*chosen)(1));
    CHECK_EQ(-2, co_await lookup(co_await later(1))(2));
    CHECK_EQ(-3, co_await ((handler *)stored)(3));
    CHECK_EQ(4, co_await (chosen ? later : negate)(4));
    co_async int (*sleep)(int64_t) = coax_sleep;
    co_async int (*reschedule)(void) = coax_reschedule;
    CHECK_EQ(0, co_await sleep(1) + co_await reschedule());
}

/* None of these promises may let the compiler drop the check for a suspension. */
__attribute__((const)) static co_async int promised_const(int n) { return co_await later(n); }
__attribute__((pure, nonnull(1))) static co_async int promised_pure(const int *n) {
    return co_await later(*n);
}
__attribute__((returns_nonnull, format(printf, 1, 0))) static co_async const char *
promised_nonnull(const char *text) {
    co_await pause_once();
    return text;
}
static inline __attribute__((always_inline)) co_async int inlined(int n) {
    return co_await later(n) + 1;
}
_Noreturn static co_async void finish(void) {
    co_await coax_reschedule();
    exit(EXIT_SUCCESS);
}

static co_async void attributes(void) {
    const int number = 2;
    CHECK_EQ(2, co_await promised_const(1) + co_await promised_const(1));
    CHECK_EQ(2, co_await promised_pure(&number));
    CHECK_TEXT("text", co_await promised_nonnull("text"));
    CHECK_EQ(4, co_await inlined(3));
}

co_async int main(void) {
    co_await both_ways(results);
    co_await both_ways(records);
    co_await both_ways(parameters);
    co_await both_ways(pointers);
    co_await both_ways(attributes);
    co_await finish();
    return 1;
}
