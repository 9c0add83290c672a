/* A defer runs when its block is left by any path, last first, after the result is computed. */
#include "scenario.h"

#include <stdatomic.h>

enum way_out { FALL_OFF, BREAK, CONTINUE, GOTO, RETURN, TRY };

static co_async int leave_by(enum way_out way) {
    co_defer note("F");
    for (int turn = 0; turn < 1; turn++, note("+")) {
        co_defer co_await noted_later("O", 0);
        {
            co_defer note("1");
            co_defer co_await noted_later("2", 0);
            co_await pause_once();
            if (way == BREAK) break;
            if (way == CONTINUE) continue;
            if (way == GOTO) goto out;
            if (way == RETURN) return noted("r", 7);
            co_try(way == TRY ? -EIO : 0);
        }
        note("e");
    }
    note("l");
out:
    return noted("o", 1);
}

static co_async void every_way_out(void) {
    static const char *const expected[] = {"21eO+loF", "21OloF", "21O+loF",
                                           "21OoF",    "r21OF",  "21OF"};
    static const int results[] = {1, 1, 1, 1, 7, -EIO};
    for (enum way_out way = FALL_OFF; way <= TRY; way++) {
        CHECK_EQ(results[way], co_await leave_by(way));
        CHECK_EVENTS(expected[way]);
    }
}

static int reach(int how_far) {
    if (how_far == 0) return 0;
    co_defer note("a");
    if (how_far == 1) return 1;
    co_defer {
        co_defer note("c");
        for (;;) {
            co_defer note("b");
            break;
        }
    }
    return 2;
}

struct pair {
    const int first;
    char text[40];
};

static co_async struct pair computed_first(void) {
    struct pair result = {1, "before"};
    co_defer {
        co_await pause_once();
        result.text[0] = 'X';
    }
    return result;
}

static co_async void sees_its_own_names(void) {
    const char *name = "outer";
    {
        const char *pointed = NULL;
        co_defer {
            co_await pause_once();
            note(name);
            note(pointed);
        }
        char name[] = "inner";
        pointed = name;
    }
    CHECK_EVENTS("outerinner");
    CHECK_TEXT("before", (co_await computed_first()).text);
}

static int with_variable_length_array(int size) {
    co_defer note("a");
    if (size > 100) return -1;
    char text[size];
    memset(text, 'v', sizeof text);
    text[size - 1] = '\0';
    co_defer note(text);
    return (int)sizeof text;
}

static void returns_a_void_builtin(atomic_int *flag) {
    co_defer note("d");
    return atomic_store(flag, 1);
}

static co_async int cleans_up_when_cancelled(void) {
    co_defer {
        CHECK_EQ(0, co_await coax_sleep(COAX_MILLISECOND));
        note("shielded");
    }
    co_defer note(coax_cancelled() ? "cancelled," : "?");
    return co_await coax_sleep(COAX_NEVER);
}

co_async int main(void) {
    co_await both_ways(every_way_out);
    co_await both_ways(sees_its_own_names);
    static const char *const reached[] = {"", "a", "bca"};
    for (int how_far = 0; how_far < 3; how_far++) {
        CHECK_EQ(how_far, reach(how_far));
        CHECK_EVENTS(reached[how_far]);
    }
    CHECK_EQ(-1, with_variable_length_array(101));
    CHECK_EQ(3, with_variable_length_array(3));
    CHECK_EVENTS("avva");
    atomic_int flag = 0;
    returns_a_void_builtin(&flag);
    CHECK_EVENTS("d");
    co_timeout (COAX_MILLISECOND) { CHECK_EQ(-ETIMEDOUT, co_await cleans_up_when_cancelled()); }
    CHECK_EVENTS("cancelled,shielded");
}
