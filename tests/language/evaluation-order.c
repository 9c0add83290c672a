/* C's sequencing holds around awaits. Where C leaves it open, awaits go first, left to right. */
#include "scenario.h"

#include <assert.h>

static int add3(int a, int b, int c) { return a + b + c; }

static co_async int bump(int *counter) {
    co_await pause_once();
    *counter += 10;
    return 1;
}

static co_async void open_order(void) {
    CHECK_EQ(7, co_await noted_later("a", 3) + co_await noted_later("b", 4));
    CHECK_EVENTS("ab");
    CHECK_EQ(6, add3(noted("c", 1), co_await noted_later("a", 2), co_await noted_later("b", 3)));
    CHECK_EVENTS("abc");
    CHECK_EQ(-5, -co_await later(co_await later(2) + co_await later(3)));
    int total = 0;
    total += co_await bump(&total);
    CHECK_EQ(11, total);
    int table[3] = {co_await later(5), [2] = co_await later(7)};
    table[co_await later(1)] = co_await later(6);
    CHECK_EQ(567, table[0] * 100 + table[1] * 10 + table[2]);
}

static co_async void logical_operators(void) {
    CHECK_EQ(0, noted("a", 0) && co_await noted_later("x", 1));
    CHECK_EQ(1, noted("b", 2) || co_await noted_later("x", 1));
    CHECK_EQ(1, noted("c", 2) && co_await noted_later("d", 5) && noted("e", 3));
    CHECK_EQ(1, co_await noted_later("f", 0) || (noted("g", 1) && co_await noted_later("h", 9)));
    CHECK_EVENTS("abcdefgh");
    int value = 0;
    CHECK((value = co_await later(4)) && co_await later(value) == 4);
}

static co_async const char *text_later(const char *text) {
    co_await pause_once();
    return text;
}

static co_async void conditionals(void) {
    for (int which = 0; which < 2; which++)
        CHECK_EQ(which + 1, which ? co_await noted_later("b", 2) : co_await noted_later("a", 1));
    CHECK_EVENTS("ab");

    CHECK((noted("", 1) ? co_await later(1) : 1LL) << 40 > 0); /* the usual conversions */
    CHECK((noted("", 0) ? co_await later(1) : 0.5) == 0.5);
    const char *text = noted("", 0) ? co_await text_later("x") : NULL;
    CHECK(!text);
    CHECK_EQ('y', *(noted("", 1) ? co_await text_later("y") : 0));
    CHECK_EQ(3, co_await noted_later("a", 3) ?: co_await noted_later("x", 4));
    CHECK_EQ(4, noted("b", 0) ?: co_await noted_later("c", 4));
    noted("d", 1) ? co_await pause_once() : note("x");
    CHECK_EVENTS("abcd");
    struct {
        unsigned narrow : 3;
    } bits = {1};
    CHECK((noted("", 0) ? bits.narrow : co_await later(-1)) < 0); /* it is promoted to int */
}

static co_async void commas(void) {
    int n = 0;
    CHECK_EQ(3, (n++, note("a"), n += co_await noted_later("b", n), note("c"), n + 1));
    CHECK_EQ(2, (co_await pause_once(), n));
    CHECK_EVENTS("abc");
}

static co_async void unevaluated_operands(void) {
    CHECK_EQ(sizeof(int), sizeof co_await noted_later("x", 1));
    __typeof__(co_await text_later("x")) text = "t";
    CHECK_EQ(1, _Generic(co_await noted_later("x", 1), int : 1, default : 2));
    CHECK_EQ(5, _Generic(text, const char * : co_await noted_later("a", 5), default : co_await noted_later("x", 6)));
    CHECK_EQ(7,
             __builtin_choose_expr(0, co_await noted_later("x", 0), co_await noted_later("b", 7)));
    CHECK_EQ(0, __builtin_constant_p(co_await noted_later("x", 1)));
    CHECK_EQ(3, sizeof(char[co_await noted_later("c", 3)]));
    CHECK_EQ(8, co_await _Generic(1, int : later, default : text_later)(8));
    assert(co_await noted_later("d", 1) == 1);
    CHECK_EVENTS("abcd");
}

co_async int main(void) {
    co_await both_ways(open_order);
    co_await both_ways(logical_operators);
    co_await both_ways(conditionals);
    co_await both_ways(commas);
    co_await both_ways(unevaluated_operands);
}
