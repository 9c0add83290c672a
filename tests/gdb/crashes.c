/* Crashes in the way that argv[1] names, at the place that argv[2] names. A comment marks each line
 * that a trace must show. */
#include <coax.h>

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *how;
static int *volatile nowhere;
static void (*volatile nothing)(void);
static volatile int endless = 1;
static pthread_t main_thread;

static bool is(const char *text, const char *word) { return strcmp(text, word) == 0; }

__attribute__((noinline)) static int overflow(volatile int *depth) {
    volatile int deeper = *depth + 1;
    return endless ? overflow(&deeper) + deeper : 0;
}

static inline int fail(void) {
    assert(!is(how, "assert"));                             /* @assert */
    if (is(how, "overflow")) return overflow(&endless) + 1; /* @overflow */
    if (is(how, "call")) nothing();                         /* @call */
    return *nowhere;                                        /* @null */
}

static co_async int leaf(bool waits) {
    if (waits) co_await coax_reschedule();
    return fail() + 1; /* @leaf */
}

static co_async int middle(bool waits) { return co_await leaf(waits) + 1; /* @middle */ }

static co_async int unwinding(int depth) {
    if (!depth) return co_await coax_reschedule();
    co_await unwinding(depth - 1);      /* @recursion */
    return depth == 3 ? fail() + 1 : 0; /* @unwinding */
}

static co_async void offloading(void) {
    co_offload { endless = fail(); /* @offload */ }
}

static co_async void stolen(void) {
    if (!pthread_equal(main_thread, pthread_self())) co_await middle(false); /* @stolen */
}

static co_async void parallel(bool waits) {
    while (!coax_cancelled()) {
        co_parallel {
            co_spawn stolen(); /* @parallel */
            if (waits) co_await coax_reschedule();
            else usleep(100000);
            if (waits) co_await coax_sleep(COAX_MILLISECOND);
        }
    }
}

static co_async void late(bool waits) {
    if (waits) co_await coax_sleep(COAX_MILLISECOND);
    co_await middle(false); /* @late */
}

/* The child runs while its block waits for something else. */
static co_async void unjoined(void) {
    co_parallel {
        co_spawn late(false); /* @unjoined */
        co_await coax_sleep(COAX_NEVER);
    }
}

static co_async void popped(void) {
    co_parallel {
        co_spawn coax_sleep(COAX_NEVER);
        co_spawn late(true); /* @popped */
    }
}

static co_generator int numbers(void) {
    co_yield 0;
    co_yield fail() + 1; /* @numbers */
}

static co_async void child(const char *where) {
    if (is(where, "fresh")) co_await middle(false); /* @fresh */
    co_await coax_reschedule();
    if (is(where, "resumed")) co_await middle(true);   /* @resumed */
    if (is(where, "recursive")) co_await unwinding(5); /* @recursive */
    if (is(where, "offloaded")) co_await offloading(); /* @offloaded */
    if (is(where, "worker")) co_await parallel(false); /* @worker */
    if (is(where, "evicted")) co_await parallel(true); /* @evicted */
    if (is(where, "unjoined")) co_await unjoined();    /* @beside */
    if (is(where, "popped")) co_await popped();        /* @after */
    if (is(where, "generator"))
        co_for (int number, numbers()) endless += number; /* @generator */
}

static co_async void parent(const char *where) {
    co_await coax_reschedule();
    co_scope {
        co_spawn child(where); /* @spawn */
        if (is(where, "resumed")) co_await coax_sleep(COAX_SECOND);
    }
}

static void own_handler(int number) { _exit(number); }

__attribute__((constructor)) static void install_own_handler(void) {
    if (getenv("OWN_HANDLER")) (void)signal(SIGSEGV, own_handler);
}

co_async int main(int argc, char **argv) {
    if (argc != 3) return 2;
    how = argv[1];
    main_thread = pthread_self();
    co_try coax_set_workers(2);
    co_await parent(argv[2]); /* @main */
    return 0;
}
