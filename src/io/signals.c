/* Signals, by a handler that marks each set that wants one and rings its eventfd. signalfd would
 * need them blocked in every thread, which a library cannot see to.
 *
 * Rule 1: the list of sets and the table of actions change only under the shared lock.
 * Rule 2: the handler takes no lock. It counts itself in before it reads the list, and a closing
 *         set leaves the list before it reads the count, all sequentially consistent. So once that
 *         count is zero, no handler can reach the set. */
#define _GNU_SOURCE
#include "backend/direct.h"
#include "io/watch.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct coax_signals {
    coax_watch watch;
    coax_signals *_Atomic next;
    atomic_bool wanted[NSIG], pending[NSIG];
};

static coax_signals *_Atomic open_sets;
static atomic_int running_handlers;
static struct {
    unsigned sets;
    struct sigaction earlier;
} actions[NSIG];

static void on_signal(int number) {
    int saved_errno = errno;
    running_handlers++;
    for (coax_signals *set = open_sets; set; set = set->next) {
        if (!set->wanted[number]) continue;
        set->pending[number] = true;
        eventfd_write(set->watch.handle.descriptor, 1);
    }
    running_handlers--;
    errno = saved_errno;
}

static int catch_signal(coax_signals *set, int number) {
    if (number <= 0 || number >= NSIG) return -EINVAL;
    if (atomic_exchange(&set->wanted[number], true)) return 0;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    if (!actions[number].sets && sigaction(number, &action, &actions[number].earlier) < 0) {
        set->wanted[number] = false;
        return -errno;
    }
    actions[number].sets++;
    return 0;
}

static int enlist(coax_signals *set, const int *numbers, size_t count) {
    coax__lock_shared();
    co_defer coax__unlock_shared();
    set->next = open_sets;
    open_sets = set;
    for (size_t i = 0; i < count; i++) co_try catch_signal(set, numbers[i]);
    return 0;
}

static void delist(coax_signals *set) {
    coax__lock_shared();
    for (int number = 1; number < NSIG; number++)
        if (set->wanted[number] && --actions[number].sets == 0)
            sigaction(number, &actions[number].earlier, NULL);
    coax_signals *_Atomic *place = &open_sets;
    while (*place != set) place = &(*place)->next;
    *place = set->next;
    coax__unlock_shared();
    while (running_handlers) continue; /* Rule 2 */
}

int coax_signals_open(coax_signals **out, const int *numbers, size_t count) {
    *out = NULL;
    co_try coax__start_io();
    int descriptor = co_try coax__int_or_errno(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    coax_signals *set = coax__new_watch(descriptor, sizeof *set);
    int error = enlist(set, numbers, count);
    if (error) coax_signals_close(set);
    else *out = set;
    return error;
}

void coax_signals_close(coax_signals *signals) {
    if (!signals) return;
    delist(signals);
    coax__close_with_descriptor(&signals->watch);
}

/* Returns a signal's number, or 0. */
static int take_pending(coax_signals *set) {
    for (int number = 1; number < NSIG; number++)
        if (set->pending[number] && atomic_exchange(&set->pending[number], false)) return number;
    return 0;
}

co_async int coax_signals_wait(coax_signals *signals) {
    coax__add_user(&signals->watch.handle);
    co_defer coax__leave_watch(&signals->watch);
    co_try co_await coax__checkpoint(&signals->watch.handle);
    for (;;) {
        int number = take_pending(signals);
        if (number) return number;
        co_try co_await coax_watch_wait(&signals->watch, COAX_READABLE);
        eventfd_t rings;
        eventfd_read(signals->watch.handle.descriptor, &rings);
    }
}

co_async int coax_wait_signal(int number) {
    co_try coax_cancelled();
    coax_signals *signals;
    co_try coax_signals_open(&signals, &number, 1);
    co_defer coax_signals_close(signals);
    int result = co_await coax_signals_wait(signals);
    /* A signal that was caught before the cancellation must not be lost with the set. */
    return result < 0 && take_pending(signals) ? number : result;
}
