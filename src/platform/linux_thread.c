#define _GNU_SOURCE
#include "platform/threads.h"

#include <coax/clock.h>

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

struct own_thread {
    coax__link link;
    int number;
    void *(*run)(void *data);
    void *data;
    cpu_set_t cores; /* its creator's; empty if it has not been kept off any */
};

static coax__link own_threads = {&own_threads, &own_threads}; /* under the shared lock */

void coax__lock_shared(void) { pthread_mutex_lock(&shared_lock); }

void coax__unlock_shared(void) { pthread_mutex_unlock(&shared_lock); }

static void *run_own_thread(void *data) {
    struct own_thread *self = data;
    if (CPU_COUNT(&self->cores)) sched_setaffinity(0, sizeof self->cores, &self->cores);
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

/* The kernel often queues a new thread behind its creator, where it waits for milliseconds beside
 * an idle core. So it starts on any other, and then takes its creator's affinity. */
static int create_elsewhere(pthread_t *thread, struct own_thread *own) {
    int here = sched_getcpu();
    if (here >= 0 && !sched_getaffinity(0, sizeof own->cores, &own->cores) &&
        CPU_COUNT(&own->cores) > 1) {
        cpu_set_t others = own->cores;
        CPU_CLR(here, &others);
        pthread_attr_t attributes;
        pthread_getattr_default_np(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
        int error = pthread_create(thread, &attributes, run_own_thread, own);
        pthread_attr_destroy(&attributes);
        if (!error) return 0; /* a sandbox may forbid it */
    }
    CPU_ZERO(&own->cores);
    return pthread_create(thread, NULL, run_own_thread, own);
}

int coax__start_thread(void *(*run)(void *data), void *data, const char *name) {
    struct own_thread *own = malloc(sizeof *own);
    if (!own) return -ENOMEM;
    *own = (struct own_thread){.run = run, .data = data};
    pthread_t thread;
    int error = create_elsewhere(&thread, own);
    if (error) {
        free(own);
        return -error;
    }
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return 0;
}

/* This is coax's first descriptor. If the program was started with a standard one closed, what is
 * meant for that would go to the doorbell or to some peer's socket. So it is filled, the wrong way
 * round, for its use still to fail. */
int coax__doorbell_open(struct coax__doorbell *doorbell) {
    for (;;) {
        int descriptor = doorbell->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (descriptor < 0 || descriptor > STDERR_FILENO) break;
        close(descriptor);
        if (open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) return -errno;
    }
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
