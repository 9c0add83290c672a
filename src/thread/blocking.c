/* Waking a thread costs far more than a small job, yet any job may block. So the pool wakes as few
 * threads as it can while making sure that somebody attends to the queue. That is one of:
 *
 *   the spinner   has just run out of work, and watches for more without sleeping;
 *   the summoned  has been woken or started, and has yet to look;
 *   the standby   naps while others work. Jobs that have waited through a whole nap are overdue,
 *                 and each of those gets a thread.
 *
 * 1. `incoming` is a lock-free stack. Everything else is under the lock, though `is_attended` is
 *    also read without it.
 * 2. A submitter pushes and then reads `is_attended`; whoever clears that then looks at `incoming`.
 *    All four are sequentially consistent, so one side sees the other.
 *
 * tests/models/blocking.pml checks that no job is left waiting. */
#define _GNU_SOURCE
#include "thread/blocking.h"

#include "platform/threads.h"
#include "runtime/spin.h"
#include "thread/signal_mask.h"

#include <coax/clock.h>
#include <coax/error.h>
#include <coax/threads.h>

#include <pthread.h>
#include <sched.h>

enum { DEFAULT_THREADS_MAX = 512, NAP_NS = 100000 };
#define IDLE_NS (2 * COAX_SECOND)

struct sleeper {
    coax__link link;
    pthread_cond_t bell;
    bool is_summoned;
    int ringers; /* atomic: threads that have yet to finish with the bell */
};

static _Alignas(COAX__CACHE_LINE) void *incoming;
static _Alignas(COAX__CACHE_LINE) bool is_attended;
static _Alignas(COAX__CACHE_LINE) pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int threads_max = DEFAULT_THREADS_MAX;

static struct pool {
    struct coax__blocking_job *first, *last;
    uint64_t queued, taken, overdue_until; /* counts of jobs, ever */
    int threads, busy, summoned;
    bool has_spinner;
    struct coax__spinner spinner;
    struct sleeper *standby;
    coax__link sleepers; /* the last to fall asleep is the first to wake, so the rest can retire */
} pool = {.sleepers = {&pool.sleepers, &pool.sleepers}};

static void take_in_jobs(void) {
    if (!__atomic_load_n(&incoming, __ATOMIC_SEQ_CST)) return; /* rule 2 */
    /* Pairs with the exchange in coax__run_blocking. */
    struct coax__blocking_job *newest = __atomic_exchange_n(&incoming, NULL, __ATOMIC_ACQUIRE);
    coax__note_acquire(&incoming);
    struct coax__blocking_job *oldest = NULL;
    for (struct coax__blocking_job *job = newest, *older; job; oldest = job, job = older) {
        older = job->next;
        job->next = oldest;
        pool.queued++;
    }
    *(pool.first ? &pool.last->next : &pool.first) = oldest;
    pool.last = newest;
}

static bool can_summon(void) {
    return pool.standby || coax__has_entries(&pool.sleepers) || pool.threads < threads_max;
}

/* With no thread to spare, each busy one comes back to the queue anyway. */
static bool update_attendance(void) {
    bool attended = pool.has_spinner || pool.summoned || (pool.standby && pool.busy) ||
                    (pool.busy && !can_summon());
    /* Relaxed: only holders of the lock write it. */
    if (attended != __atomic_load_n(&is_attended, __ATOMIC_RELAXED))
        __atomic_store_n(&is_attended, attended, __ATOMIC_SEQ_CST); /* rule 2 */
    return attended;
}

static void *work(void *unused);

static void ring(struct sleeper *sleeper) {
    if (sleeper) pthread_cond_signal(&sleeper->bell);
}

/* A thread that is woken on this core would otherwise run only as far as the lock. */
static void unlock_and_ring(struct sleeper *sleeper) {
    if (sleeper) __atomic_fetch_add(&sleeper->ringers, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    if (!sleeper) return;
    ring(sleeper);
    coax__note_release(&sleeper->ringers);
    __atomic_fetch_sub(&sleeper->ringers, 1, __ATOMIC_RELEASE); /* pairs with the acquire in work */
}

static void start_thread(void) {
    int error = coax__start_thread(work, NULL, "coax-blocking");
    if (!error) {
        pool.threads++;
        pool.summoned++;
    } else if (!pool.threads) {
        coax__log("coax: cannot start a thread for co_offload: %s", coax_strerror(error));
        coax__abort();
    }
}

/* Returns the sleeper whose bell is to be rung, if any. */
static struct sleeper *summon(void) {
    coax__offer_signal_mask();
    struct sleeper *sleeper = NULL;
    if (coax__has_entries(&pool.sleepers)) {
        sleeper = (struct sleeper *)pool.sleepers.prev;
        coax__list_remove(&sleeper->link);
    } else if (pool.standby) {
        sleeper = pool.standby;
        pool.standby = NULL;
    } else if (pool.threads < threads_max) {
        start_thread();
    }
    if (sleeper) {
        sleeper->is_summoned = true;
        pool.summoned++;
    }
    update_attendance();
    return sleeper;
}

/* Follows every change of who is doing what. Returns as summon. */
static struct sleeper *see_to_queue(void) {
    if (update_attendance()) return NULL;
    take_in_jobs();
    return pool.first ? summon() : NULL;
}

static void run_first_job(void) {
    struct coax__blocking_job *job = pool.first;
    pool.first = job->next;
    pool.busy++;
    if (++pool.taken < pool.overdue_until) ring(summon());
    unlock_and_ring(see_to_queue());
    job->run(job);
    pthread_mutex_lock(&lock);
    pool.busy--;
}

static void spin(void) {
    struct coax__spinner spinner = pool.spinner;
    pool.has_spinner = true;
    update_attendance();
    pthread_mutex_unlock(&lock);
    coax__spin_until_set(&spinner, &incoming, COAX_NEVER);
    pthread_mutex_lock(&lock);
    pool.has_spinner = false;
    pool.spinner = spinner;
}

/* Returns whether it was summoned. */
static bool wait_for_bell(struct sleeper *self, int64_t ns) {
    int64_t end = coax_now() + ns;
    struct timespec until = {.tv_sec = end / COAX_SECOND, .tv_nsec = end % COAX_SECOND};
    self->is_summoned = false;
    ring(see_to_queue());
    while (!self->is_summoned &&
           pthread_cond_clockwait(&self->bell, &lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    pool.summoned -= self->is_summoned;
    return self->is_summoned;
}

/* Naps for as long as others keep up. Returns whether it is needed, which it is not once no more
 * jobs come. */
static bool stand_by(struct sleeper *self) {
    for (;;) {
        uint64_t queued_before = pool.queued;
        pool.standby = self;
        if (wait_for_bell(self, NAP_NS)) return true;
        pool.standby = NULL;
        take_in_jobs();
        if (pool.taken < queued_before) {
            pool.overdue_until = pool.queued;
            return true;
        }
        if (pool.queued == queued_before) return false;
    }
}

/* Returns false if the thread is to retire. */
static bool rest(struct sleeper *self) {
    if (!pool.standby && (pool.busy || pool.has_spinner) && stand_by(self)) return true;
    coax__list_append(&pool.sleepers, &self->link);
    if (wait_for_bell(self, IDLE_NS)) return true;
    coax__list_remove(&self->link);
    return false;
}

static void work_while_there_is_any(void) {
    for (bool may_spin = true; pool.threads <= threads_max;) {
        if (!pool.first) take_in_jobs();
        if (pool.first) {
            run_first_job();
            may_spin = true;
        } else if (may_spin && !pool.has_spinner && !pool.busy &&
                   coax__should_spin(&pool.spinner)) {
            spin();
            may_spin = false;
        } else {
            return;
        }
    }
}

static void *work(void *unused) {
    struct sleeper self = {.bell = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&lock);
    pool.summoned--;
    do {
        coax__adopt_signal_mask();
        work_while_there_is_any();
        coax__block_signals();
    } while (pool.threads <= threads_max && rest(&self));
    pool.threads--;
    unlock_and_ring(see_to_queue());
    while (__atomic_load_n(&self.ringers, __ATOMIC_ACQUIRE)) sched_yield();
    coax__note_acquire(&self.ringers);
    pthread_cond_destroy(&self.bell);
    return unused;
}

void coax__run_blocking(struct coax__blocking_job *job) {
    void *first = __atomic_load_n(&incoming, __ATOMIC_RELAXED);
    do {
        job->next = first;
        coax__note_release(&incoming);
    } while (!__atomic_compare_exchange_n(&incoming, &first, job, true, __ATOMIC_SEQ_CST,
                                          __ATOMIC_RELAXED));
    if (__atomic_load_n(&is_attended, __ATOMIC_SEQ_CST)) return; /* rule 2 */
    pthread_mutex_lock(&lock);
    unlock_and_ring(see_to_queue());
}

int coax_set_blocking_threads(int count) {
    if (count < 1) return -EINVAL;
    pthread_mutex_lock(&lock);
    threads_max = count;
    unlock_and_ring(see_to_queue());
    return 0;
}

/* The child has none of the threads, and their jobs are the parent's to do. */
static void forget_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool = (struct pool){.sleepers = {&pool.sleepers, &pool.sleepers}};
    incoming = NULL;
    is_attended = false;
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(NULL, NULL, forget_after_fork);
}
