/* Two generators are alive together, though the functions that began them never were. */
#include "application.h"

enum { PERIOD = 500 };

static co_generator int wave(int step) {
    int table[PERIOD];
    for (int i = 0; i < PERIOD; i++) table[i] = i * step;
    for (int i = 0; i < PERIOD; i++) co_yield table[i];
}

static coax_iterator(int) left;
static coax_iterator(int) right;

static co_async void open_left(void) {
    (void)co_await coax_sleep(COAX_MILLISECOND);
    left = co_begin(wave(1));
}

static co_async void open_right(void) {
    (void)co_await coax_sleep(COAX_MILLISECOND);
    right = co_begin(wave(2));
}

co_async int application(void) {
    co_await open_left();
    co_defer coax_stop(left);
    co_await open_right();
    co_defer coax_stop(right);
    int value;
    return coax_next(left, &value) != 1 || coax_next(right, &value) != 1;
}
