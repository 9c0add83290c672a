/* Locals of every shape keep their values and their types across suspensions. */
#include "scenario.h"

#include <complex.h>
#include <stdatomic.h>

#define HAS_TYPE(expression, type) __builtin_types_compatible_p(__typeof__(expression), type)

typedef const int constant;

static co_async void *allocate_later(size_t size) {
    co_await pause_once();
    return malloc(size);
}

static co_async void qualifiers(void) {
    const int direct = noted("", 1), *to_direct = NULL;
    constant by_typedef = noted("", 2);
    const char *const pointer = "p";
    volatile int changing = 3;
    _Atomic long shared = 4;
    register short quick = 5;
    const struct { const int inner; } record = {noted("", 6)};
    bool unset;
    if (direct == 2) unset = true;
    co_await pause_once();
    if (direct == 2) CHECK(unset);
    CHECK_EQ(21, direct + by_typedef + changing + atomic_load(&shared) + quick + record.inner);
    CHECK(*pointer == 'p' && !to_direct);
    CHECK(HAS_TYPE(&direct, const int *) && HAS_TYPE(to_direct, const int *));
}

#ifdef __SIZEOF_INT128__
typedef __int128 widest;
#else
typedef long long widest;
#endif

static co_async void local_types(void) {
    enum { SIZE = 3 } size = co_await later(SIZE), again = size;
    typedef struct point {
        int x, y;
        unsigned flag : 1;
        union {
            char tag;
            long wide;
        };
    } point;
    point here = {.x = 1, .y = co_await later(2), .flag = 1, .tag = 't'}, *nowhere = NULL;
    __auto_type inferred = here.y * 1.5;
    __typeof__(here) copy = here;
    double _Complex number = 1 + 2 * I;
    long double precise = 1.0L / 3;
    widest huge = (widest)3 << (sizeof huge * 8 - 3);
    typedef int four __attribute__((vector_size(16)));
    four lanes = {1, 2, 3, 4};
    co_await pause_once();
    CHECK(again == SIZE && copy.y == 2 && copy.flag && copy.tag == 't' && !nowhere);
    CHECK(inferred == 3.0 && cimag(number) == 2 && precise == 1.0L / 3 &&
          huge >> (sizeof huge * 8 - 3) == 3);
    CHECK_EQ(6, (lanes + lanes)[co_await later(2)]);
}

static co_async void shadowing(void) {
    int value = 1;
    for (int i = 0; i < 2; i++) {
        int value = 10;
        for (int i = 5; i < 6; i++) {
            typedef char value;
            CHECK_EQ(6, co_await later(i) + (int)sizeof(value));
        }
        CHECK_EQ(10, value);
    }
    CHECK_EQ(1, value);
}

static void start_child(coax_scope *scope, int value) { coax_start(scope, co_task(later(value))); }

static co_async void shadowing_out_of_sight(void) {
    int value = noted("", 1);
    co_scope {
        int value = 2; /* the scope's own wait is the only suspension here */
        start_child(co_this_scope, value);
    }
    {
        static int value = 3;
        CHECK_EQ(3, value);
        {
            int value = 4;
            CHECK_EQ(8, co_await later(value) + value);
        }
    }
    CHECK_EQ(1, value);
}

static co_async void const_in_other_guises(void) {
    const struct { int limits[2]; } *settings = &(__typeof__(*settings)){{1, 2}};
    __typeof__(settings->limits[0]) limit = settings->limits[noted("", 1)];
    const int folded = 5;
    static const int doubled = folded * 2;
    co_await pause_once();
    CHECK_EQ(17, limit + folded + doubled);
}

static int counted(int size) { return noted("c", size); }

static co_async size_t row_size(int total, int rows, char matrix[][counted(total / rows)]) {
    co_await pause_once();
    return sizeof *matrix;
}

static co_async void bounds_are_evaluated_once(void) {
    char matrix[2][3];
    CHECK_EQ(3, co_await row_size(6, 2, matrix));
    CHECK_EVENTS("c");
}

static co_async void named_in_own_initializer(void) {
    long *block = co_await allocate_later(2 * sizeof *block), *same = block;
    co_defer free(block);
    short *const fixed = co_await allocate_later(sizeof *fixed);
    co_defer free(fixed);
    struct ring {
        struct ring *next;
        int value;
    } early = {&early, 1}, late = {&late, co_await later(2)};
    same[1] = *fixed = 3;
    co_await pause_once();
    CHECK(early.next == &early && late.next == &late && late.value == 2 && block[1] == *fixed);
}

static co_async int corner(int size, const int matrix[size][size], int (*held)[size + 1]) {
    size_t row_size = sizeof *matrix;
    size = 0; /* the bounds were fixed at the call */
    __auto_type address = (void *)&held;
    co_await pause_once();
    CHECK(sizeof *matrix == row_size && sizeof *held == row_size + sizeof(int) && address == &held);
    return matrix[size + 2][2];
}

static co_async void pointers_to_variable_length_arrays(void) {
    int size = noted("", 3);
    int(*rows)[size] = co_await allocate_later(3 * sizeof *rows), (*last)[co_await later(3)];
    co_defer free(rows);
    size = 0;
    for (int i = 0; i < 9; i++) rows[i / 3][i % 3] = co_await later(i);
    last = rows + 2;
    CHECK_EQ(8, co_await corner(3, (void *)rows, NULL));
    CHECK(sizeof *last == 3 * sizeof(int) && (*last)[0] == 6);
    {
        char dies_before_the_next_await[size + 1];
        CHECK_EQ(1, sizeof dies_before_the_next_await);
    }
    co_await pause_once();
}

static co_async int count_calls(void) {
    static int calls;
    co_await pause_once();
    return ++calls;
}

static co_async const char *own_name(void) {
    const char *before = __func__;
    co_await pause_once();
    return before == __func__ ? __func__ : "another object";
}

co_async int main(void) {
    co_await both_ways(qualifiers);
    co_await both_ways(local_types);
    co_await both_ways(shadowing);
    co_await both_ways(shadowing_out_of_sight);
    co_await both_ways(const_in_other_guises);
    co_await both_ways(bounds_are_evaluated_once);
    co_await both_ways(pointers_to_variable_length_arrays);
    co_await both_ways(named_in_own_initializer);
    for (int call = 1; call <= 4; call++) {
        really_suspends = call % 2;
        CHECK_EQ(call, co_await count_calls());
        CHECK_TEXT("own_name", co_await own_name());
    }
    CHECK_TEXT("main", __func__);
}
