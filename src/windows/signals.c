/* The C library's signals. It runs the handler for Ctrl+C on a new thread, and that for raise in
 * the caller, so a handler interrupts nothing and may take locks. A set is a shared channel of
 * numbers. */
#include <coax.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

struct coax_signals {
    coax_signals *next;
    coax_channel(int) arrivals;
    bool wanted[NSIG];
    atomic_bool pending[NSIG];
    unsigned users; /* the owner, until it closes, and the calls in progress */
    bool closed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for these two, and `wanted` */
static coax_signals *open_sets;
static struct {
    unsigned sets;
    void (*earlier)(int number);
} actions[NSIG];

static void on_signal(int number) {
    pthread_mutex_lock(&lock);
    if (actions[number].sets) signal(number, on_signal); /* each delivery resets it */
    for (coax_signals *set = open_sets; set; set = set->next)
        if (set->wanted[number] && !atomic_exchange(&set->pending[number], true))
            coax_channel_try_send(set->arrivals, number);
    pthread_mutex_unlock(&lock);
}

static int catch_signal(coax_signals *set, int number) {
    if (number != SIGINT && number != SIGTERM && number != SIGBREAK) return -EINVAL;
    if (set->wanted[number]) return 0;
    set->wanted[number] = true;
    if (!actions[number].sets++) actions[number].earlier = signal(number, on_signal);
    return 0;
}

int coax_signals_open(coax_signals **out, const int *numbers, size_t count) {
    coax_signals *set = coax__allocate(sizeof *set, _Alignof(coax_signals));
    *set = (coax_signals){.arrivals = coax_channel_new_shared(int, NSIG), .users = 1};
    int error = 0;
    pthread_mutex_lock(&lock);
    set->next = open_sets;
    open_sets = set;
    for (size_t i = 0; i < count && !error; i++) error = catch_signal(set, numbers[i]);
    pthread_mutex_unlock(&lock);
    if (error) coax_signals_close(set);
    *out = error ? NULL : set;
    return error;
}

static void leave(coax_signals *set) {
    if (--set->users) return;
    coax_channel_free(set->arrivals);
    coax__release(set, sizeof *set);
}

static void delist(coax_signals *set) {
    pthread_mutex_lock(&lock);
    for (int number = 1; number < NSIG; number++)
        if (set->wanted[number] && --actions[number].sets == 0)
            signal(number, actions[number].earlier);
    coax_signals **place = &open_sets;
    while (*place != set) place = &(*place)->next;
    *place = set->next;
    pthread_mutex_unlock(&lock);
}

void coax_signals_close(coax_signals *signals) {
    if (!signals) return;
    delist(signals);
    signals->closed = true;
    coax_channel_close(signals->arrivals);
    leave(signals);
}

co_async int coax_signals_wait(coax_signals *signals) {
    signals->users++;
    co_defer leave(signals);
    int number;
    int error = co_await coax_channel_receive(signals->arrivals, &number);
    if (signals->closed) return -EBADF;
    if (error) return error;
    signals->pending[number] = false;
    return number;
}

co_async int coax_wait_signal(int number) {
    co_try coax_cancelled();
    coax_signals *signals;
    co_try coax_signals_open(&signals, &number, 1);
    co_defer coax_signals_close(signals);
    int result = co_await coax_signals_wait(signals);
    /* A signal that was caught before the cancellation must not be lost with the set. */
    return signals->pending[number] ? number : result;
}
