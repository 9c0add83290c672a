#define _XOPEN_SOURCE 700
#include "translator/driver/interrupt.h"

#include "signal_mask.h"
#include "translator/driver/support.h"

#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct leftovers leftovers;
static sigset_t original_mask;

struct leftovers *interrupt_hold(void) {
    pthread_mutex_lock(&lock);
    return &leftovers;
}

void interrupt_release(void) { pthread_mutex_unlock(&lock); }

const sigset_t *interrupt_original_mask(void) { return &original_mask; }

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

/* Keeps the lock, so that the other thread creates nothing more. */
static void clean_up(int signal_for_child) {
    interrupt_hold();
    for (size_t i = 0; i < CHILDREN_MAX; i++) {
        if (!leftovers.children[i]) continue;
        kill(leftovers.children[i], signal_for_child);
        waitpid(leftovers.children[i], NULL, 0);
    }
    if (leftovers.unfinished_output && file_is_regular(leftovers.unfinished_output))
        remove(leftovers.unfinished_output);
    if (leftovers.directory) nftw(leftovers.directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void clean_up_at_exit(void) { clean_up(SIGTERM); }

static sigset_t interrupting_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < DRIVER_COUNT(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&signals, numbers[i]);
    }
    return signals;
}

struct job {
    int (*work)(void *data);
    void *data;
};

static void *run_job(void *data) {
    const struct job *job = data;
    exit(job->work(job->data));
}

void interrupt_supervise(int (*work)(void *data), void *data, size_t stack_size) {
    sigset_t signals = interrupting_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &original_mask);
    atexit(clean_up_at_exit);
    signal(SIGCHLD, SIG_DFL); /* Left ignored, it would lose the compiler's exit status. */

    struct job job = {work, data};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    int error = pthread_create(&thread, &attributes, run_job, &job);
    if (error) driver_fail("cannot start a thread: %s", strerror(error));

    int number = SIGTERM;
    sigwait(&signals, &number);
    clean_up(number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
    _exit(EXIT_FAILURE);
}
