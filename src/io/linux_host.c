/* The descriptor that a host watches is an epoll set of two: the back end's, and a timer that
 * stands for the deadline. So a host that does nothing but watch it misses nothing. */
#define _GNU_SOURCE
#include "backend/direct.h"
#include "io/hosting.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct coax_host {
    struct coax__hosting hosting;
    int descriptor, timer;
    int64_t deadline;
    int64_t timer_set_for; /* no later than the deadline */
};

static void set_deadline(coax_host *host, int64_t deadline) {
    host->deadline = deadline;
    /* Deadlines mostly move on before they come, so a timer that is early is left to run out. */
    if (host->timer_set_for <= deadline && host->timer_set_for > coax_now()) return;
    host->timer_set_for = deadline;
    struct itimerspec when = {0};
    if (deadline != COAX_NEVER) {
        when.it_value.tv_sec = deadline / COAX_SECOND;
        when.it_value.tv_nsec = deadline ? deadline % COAX_SECOND : 1;
    }
    timerfd_settime(host->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

static void ask_for_turn(struct coax__host *host) { set_deadline((coax_host *)host, 0); }

static int add_to_set(int set, int descriptor) {
    struct epoll_event event = {.events = EPOLLIN};
    return coax__int_or_errno(epoll_ctl(set, EPOLL_CTL_ADD, descriptor, &event));
}

static int open_descriptors(coax_host *host) {
    host->descriptor = co_try coax__int_or_errno(epoll_create1(EPOLL_CLOEXEC));
    host->timer = co_try coax__int_or_errno(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    return add_to_set(host->descriptor, host->timer);
}

static int begin(coax_host *host) {
    co_try open_descriptors(host);
    co_try coax__begin_hosting(&host->hosting, ask_for_turn);
    int error = add_to_set(host->descriptor, host->hosting.descriptor);
    if (error) coax__end_hosting(&host->hosting);
    else set_deadline(host, 0);
    return error;
}

static void free_host(coax_host *host) {
    if (host->descriptor >= 0) close(host->descriptor);
    if (host->timer >= 0) close(host->timer);
    coax__release(host, sizeof *host);
}

int coax_host_open(coax_host **out) {
    coax_host *host = coax__allocate(sizeof *host, _Alignof(coax_host));
    *host = (coax_host){.descriptor = -1, .timer = -1};
    int error = begin(host);
    if (error) free_host(host);
    *out = error ? NULL : host;
    return error;
}

coax_scope *coax_host_scope(coax_host *host) {
    coax__check_hosting(&host->hosting);
    return &host->hosting.scope;
}

int coax_host_descriptor(const coax_host *host) { return host->descriptor; }

int64_t coax_host_deadline(const coax_host *host) { return host->deadline; }

int coax_host_run_once(coax_host *host) {
    co_try coax__check_hosting(&host->hosting);
    set_deadline(host, coax__take_hosted_turn(&host->hosting));
    return host->hosting.scope.children != 0;
}

int coax_host_close(coax_host *host) {
    if (!host) return 0;
    co_try coax__check_hosting(&host->hosting);
    coax__end_hosting(&host->hosting);
    free_host(host);
    return 0;
}
