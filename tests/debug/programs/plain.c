/* A task that waits under a plain main, in a way that the argument chooses. */
#define _GNU_SOURCE
#include <coax.h>
#include <coax/host.h>

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_MS = 300 }; /* long after a loop of coax's own would have given up */

static coax_event go;

static co_async void waiter(void) { co_await coax_event_wait(&go); }

static void *run_waiter(void *unused) {
    coax_run(co_task(waiter()));
    return unused;
}

static int join_a_stuck_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_waiter, NULL);
    return pthread_join(thread, NULL);
}

static int step_by_hand(void) {
    coax_task *task = co_task(waiter());
    coax_resume(task);
    poll(NULL, 0, PAUSE_MS);
    coax_resume(task);
    coax_event_set(&go);
    return !coax_resume(task) || coax_discard(task);
}

static int be_a_host(void) {
    coax_host *host;
    co_try coax_host_open(&host);
    coax_start(coax_host_scope(host), co_task(waiter()));
    struct pollfd due = {coax_host_descriptor(host), POLLIN, 0};
    while (poll(&due, 1, PAUSE_MS)) coax_host_run_once(host);
    coax_event_set(&go);
    _exit(coax_host_run_once(host)); /* so a timeline has only what the turns have flushed */
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "joined")) return join_a_stuck_thread();
    return strcmp(mode, "stepped") ? be_a_host() : step_by_hand();
}
