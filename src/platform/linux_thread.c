#define _GNU_SOURCE
#include "platform/threads.h"

#include <coax/clock.h>

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

_Thread_local struct coax__loop *coax__thread_loop;

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;

struct own_thread {
    coax__link link;
    int number;
    void *(*run)(void *data);
    void *data;
};

static coax__link own_threads = {&own_threads, &own_threads}; /* under the shared lock */

void coax__lock_shared(void) { pthread_mutex_lock(&shared_lock); }

void coax__unlock_shared(void) { pthread_mutex_unlock(&shared_lock); }

static void on_thread_exit(void *loop) { coax__end_loop(loop); }

/* A destructor, so that it comes after the program's own exit handlers. */
__attribute__((destructor)) static void on_process_exit(void) {
    if (coax__thread_loop) coax__close_driver(coax__thread_loop);
}

static void after_fork_in_child(void) {
    coax__unlock_shared();
    if (coax__thread_loop) coax__renew_loop(coax__thread_loop);
}

static void create_exit_key(void) {
    pthread_atfork(coax__lock_shared, coax__unlock_shared, after_fork_in_child);
    if (pthread_key_create(&exit_key, on_thread_exit) == 0) return;
    coax__log("coax: cannot create a thread-specific key");
    coax__abort();
}

void coax__watch_thread_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    pthread_setspecific(exit_key, coax__thread_loop);
}

static void *run_own_thread(void *data) {
    struct own_thread *self = data;
    self->number = gettid();
    coax__lock_shared();
    coax__list_append(&own_threads, &self->link);
    coax__unlock_shared();
    self->run(self->data);
    coax__lock_shared();
    coax__list_remove(&self->link);
    coax__unlock_shared();
    free(self);
    return NULL;
}

bool coax__is_own_thread(int number) {
    bool found = false;
    coax__lock_shared();
    for (const coax__link *link = own_threads.next; link != &own_threads; link = link->next)
        found |= ((const struct own_thread *)link)->number == number;
    coax__unlock_shared();
    return found;
}

int coax__start_thread(void *(*run)(void *data), void *data, const char *name) {
    struct own_thread *own = malloc(sizeof *own);
    if (!own) return -ENOMEM;
    *own = (struct own_thread){.run = run, .data = data};
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_own_thread, own);
    if (error) {
        free(own);
        return -error;
    }
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return 0;
}

int coax__doorbell_open(struct coax__doorbell *doorbell) {
    doorbell->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return doorbell->descriptor < 0 ? -errno : 0;
}

void coax__doorbell_close(struct coax__doorbell *doorbell) { close(doorbell->descriptor); }

void coax__doorbell_ring(struct coax__doorbell *doorbell) {
    int saved_errno = errno; /* this may be a signal handler */
    eventfd_write(doorbell->descriptor, 1);
    errno = saved_errno;
}

void coax__doorbell_clear(struct coax__doorbell *doorbell) {
    eventfd_t rings;
    eventfd_read(doorbell->descriptor, &rings);
}

void coax__doorbell_wait(struct coax__doorbell *doorbell, int64_t deadline) {
    int64_t left = deadline - coax_now();
    if (left <= 0) return;
    struct timespec timeout = {.tv_sec = left / COAX_SECOND, .tv_nsec = left % COAX_SECOND};
    struct pollfd watched = {.fd = doorbell->descriptor, .events = POLLIN};
    if (ppoll(&watched, 1, deadline == COAX_NEVER ? NULL : &timeout, NULL) > 0)
        coax__doorbell_clear(doorbell);
}
