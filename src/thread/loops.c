/* A group's life: starting its threads, and stopping them. */
#define _GNU_SOURCE
#include "thread/loops.h"

#include "runtime/loop.h"

#include <semaphore.h>

/* On the starter's stack, until the thread has posted `reported`. */
struct launch {
    coax_loops *loops;
    int index, error;
    sem_t reported;
};

static unsigned forks; /* written only while a new child has one thread */

static void count_fork(void) { forks++; }

static void watch_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

bool coax__is_orphaned(const coax_loops *loops) {
    return loops->thread_count && loops->forks != forks;
}

static size_t group_size(int count) {
    return sizeof(coax_loops) + (size_t)count * sizeof(struct coax__mailbox);
}

coax_loops *coax__new_loops(int count) {
    coax_loops *loops = coax__allocate(group_size(count), _Alignof(coax_loops));
    *loops = (coax_loops){.count = count, .forks = forks};
    for (int i = 0; i < count; i++) {
        struct coax__mailbox *mailbox = &loops->mailboxes[i];
        *mailbox =
            (struct coax__mailbox){.lock = PTHREAD_MUTEX_INITIALIZER, .last = &mailbox->first};
    }
    return loops;
}

void coax__free_loops(coax_loops *loops) {
    for (int i = 0; i < loops->count; i++) pthread_mutex_destroy(&loops->mailboxes[i].lock);
    coax__release(loops, group_size(loops->count));
}

void coax__host_mailbox(coax_loops *loops, int index) {
    atomic_store_explicit(&loops->mailboxes[index].host, coax__this_loop(), memory_order_relaxed);
}

int coax_loops_count(const coax_loops *loops) { return loops->count; }

int coax_loops_index(const coax_loops *loops) {
    for (int i = 0; coax__thread_loop && i < loops->count; i++)
        if (atomic_load_explicit(&loops->mailboxes[i].host, memory_order_relaxed) ==
            coax__thread_loop)
            return i;
    return -1;
}

static co_async void coax__run_loop(struct launch *launch) {
    coax_loops *loops = launch->loops;
    int index = launch->index;
    coax__host_mailbox(loops, index);
    sem_post(&launch->reported);
    co_await coax__take_posts(loops, index);
}

static void *run_thread(void *data) {
    struct launch *launch = data;
    coax_loops *loops = launch->loops;
    pthread_setname_np(pthread_self(), "coax-loop");
    int error = coax_run(co_task(coax__run_loop(launch)));
    if (error) {
        launch->error = error;
        sem_post(&launch->reported);
        return NULL;
    }
    /* Output may take seconds to leave, and the stopper's loop must not spend them in a join. */
    coax__close_driver(coax__thread_loop);
    /* Relaxed: `stopper` came with the closing, and this thread's writes go by the join. */
    if (atomic_fetch_sub_explicit(&loops->threads_running, 1, memory_order_relaxed) == 1)
        coax_wake(loops->stopper, 0);
    return NULL;
}

static int start_thread(coax_loops *loops, int index) {
    struct launch launch = {.loops = loops, .index = index};
    sem_init(&launch.reported, 0, 0);
    co_defer sem_destroy(&launch.reported);
    int error = pthread_create(&loops->mailboxes[index].thread, NULL, run_thread, &launch);
    if (error) return -error;
    loops->thread_count++;
    while (sem_wait(&launch.reported) < 0) continue; /* a signal */
    return launch.error;
}

static void close_mailboxes(coax_loops *loops) {
    if (coax__is_orphaned(loops)) return;
    for (int i = 0; i < loops->count; i++) coax__close_mailbox(loops, i);
}

static void join_and_free(coax_loops *loops) {
    for (int i = 0; i < loops->thread_count && !coax__is_orphaned(loops); i++)
        pthread_join(loops->mailboxes[i].thread, NULL);
    coax__free_loops(loops);
}

int coax_loops_start(coax_loops **out, int count) {
    *out = NULL;
    if (count < 0 || count > COAX_LOOPS_MAX) return -EINVAL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    coax_loops *loops = coax__new_loops(count ? count : coax_usable_cores());
    atomic_init(&loops->threads_running, loops->count);
    for (int i = 0; i < loops->count; i++) {
        int error = start_thread(loops, i);
        if (!error) continue;
        close_mailboxes(loops);
        join_and_free(loops);
        return error;
    }
    *out = loops;
    return 0;
}

static int start_stopping(void *data, coax_waker waker) {
    coax_loops *loops = data;
    loops->stopper = waker;
    close_mailboxes(loops);
    return COAX_PENDING;
}

co_async int coax_loops_close(coax_loops *loops) {
    if (!loops) return 0;
    if (coax_loops_index(loops) >= 0) return -EDEADLK;
    if (!coax__is_orphaned(loops)) {
        co_shield { co_await coax_await(start_stopping, NULL, loops); }
    }
    join_and_free(loops);
    return 0;
}

int coax_loops_close_blocking(coax_loops *loops) {
    if (!loops) return 0;
    if (coax__thread_loop && coax__thread_loop->cx.scope) return -EDEADLK;
    close_mailboxes(loops);
    join_and_free(loops);
    return 0;
}
