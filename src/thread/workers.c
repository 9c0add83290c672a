/* A worker is a thread with a loop, which steals anything. Any other loop is a helper: it steals
 * only while children of its own are away, and only their descendants, so it is never left hosting
 * a stranger's task when its own have ended.
 *
 * 1. While a worker sleeps or has yet to be started, either every deque's alarm is set, or a worker
 *    has been called and is searching. So a push wakes one thread at most, and mostly none.
 * 2. A thief that is going to sleep first counts itself, then sets the alarms, then looks once
 * more. An owner resets its alarm, then reads the count. All are sequentially consistent, so an
 * alarm is never lost under a reset.
 * 3. Whoever steals, and a searcher that gives up to see to its own tasks, calls the next.
 *
 * tests/models/workers.pml checks that no child lies unstolen beside a sleeping worker. */
#include "thread/workers.h"

#include "platform/threads.h"
#include "runtime/scheduler.h"
#include "runtime/scope.h"
#include "thread/migrant.h"
#include "thread/signal_mask.h"

#include <coax/clock.h>
#include <coax/error.h>
#include <coax/threads.h>

#include <stdlib.h>

enum { WORKERS_MAX = 1024 };

struct thief {
    struct coax__driver idler;
    coax__link asleep; /* under the lock; next is NULL unless it is */
    struct coax__loop *loop;
    struct coax__deque *deque;
    struct coax__spinner spinner;
    bool is_worker, is_searcher, has_stolen;
    bool takes_signals; /* only for a worker */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int worker_count; /* the spawner included; 0 until it is known */
static bool is_count_fixed;

static struct crew {
    coax__link sleeping_workers, sleeping_helpers;
    int started;
    bool has_searcher;
    bool can_be_called; /* atomic: whether coax__call_thieves has anything to do */
} crew;

static bool can_call_worker(void) {
    return !crew.has_searcher &&
           (coax__has_entries(&crew.sleeping_workers) || crew.started < worker_count - 1);
}

static void unlock(void) {
    __atomic_store_n(&crew.can_be_called,
                     can_call_worker() || coax__has_entries(&crew.sleeping_helpers),
                     __ATOMIC_SEQ_CST); /* rule 2 */
    pthread_mutex_unlock(&lock);
}

static void unlist(struct thief *thief) {
    coax__list_remove(&thief->asleep);
    thief->asleep.next = NULL;
}

static void wake_last(coax__link *sleepers) {
    struct thief *thief = COAX__CONTAINER(sleepers->prev, struct thief, asleep);
    unlist(thief);
    coax__doorbell_ring(&thief->loop->doorbell);
}

static void *work(void *unused);

static void do_without_more_workers(int error) {
    coax__log("coax: co_parallel goes on with %d threads: %s", crew.started + 1,
              coax_strerror(error));
    worker_count = crew.started + 1;
    crew.has_searcher = false;
}

static void call_worker(void) {
    crew.has_searcher = true;
    coax__offer_signal_mask();
    if (coax__has_entries(&crew.sleeping_workers)) {
        wake_last(&crew.sleeping_workers);
        return;
    }
    int error = coax__start_thread(work, NULL, "coax-worker");
    if (error) do_without_more_workers(error);
    else crew.started++;
}

void coax__call_thieves(void) {
    if (!__atomic_load_n(&crew.can_be_called, __ATOMIC_SEQ_CST)) return; /* rule 2 */
    pthread_mutex_lock(&lock);
    while (coax__has_entries(&crew.sleeping_helpers)) wake_last(&crew.sleeping_helpers);
    if (can_call_worker()) call_worker();
    unlock();
}

static void stop_searching(struct thief *thief) {
    if (thief->is_searcher) crew.has_searcher = false;
    thief->is_searcher = false;
}

static void hand_on_search(struct thief *thief) {
    if (thief->is_searcher) {
        pthread_mutex_lock(&lock);
        stop_searching(thief);
        unlock();
    }
    coax__call_thieves();
}

static bool steal(struct thief *thief, bool is_patient) {
    struct coax__loop *loop = thief->loop;
    struct coax__migrant *migrant =
        coax__steal(thief->deque, thief->is_worker ? NULL : &loop->ready, is_patient);
    thief->has_stolen = migrant;
    if (!migrant) return false;
    if (thief->is_worker && !thief->takes_signals) {
        coax__adopt_signal_mask();
        thief->takes_signals = true;
    }
    coax__host_migrant(loop, migrant);
    return true;
}

/* Each look takes a cache line from the victim, so they are spaced out. */
static bool has_found_work(void *data) {
    enum { PAUSES_PER_LOOK = 32 };
    struct thief *thief = data;
    for (int pause = 0; pause < PAUSES_PER_LOOK; pause++) {
        if (coax__has_messages(thief->loop)) return true;
        coax__relax();
    }
    return steal(thief, true);
}

static bool search(struct thief *thief, int64_t deadline) {
    struct coax__loop *loop = thief->loop;
    if (steal(thief, true)) return true;
    if (!coax__should_spin(&thief->spinner)) return false;
    if (loop->driver) loop->driver->wait(loop->driver, 0); /* output must not wait for the spin */
    return loop->ready.head || coax__spin(&thief->spinner, has_found_work, thief, deadline);
}

static void sleep_as_thief(struct thief *thief, int64_t deadline) {
    if (thief->takes_signals && !coax__hosts_migrants()) {
        coax__block_signals();
        thief->takes_signals = false;
    }
    coax__wait_for_message(thief->loop, deadline);
}

/* Returns whether it was called while it slept. */
static bool sleep_until_called(struct thief *thief, int64_t deadline) {
    pthread_mutex_lock(&lock);
    stop_searching(thief);
    coax__list_append(thief->is_worker ? &crew.sleeping_workers : &crew.sleeping_helpers,
                      &thief->asleep);
    unlock();
    coax__set_alarms(!thief->is_worker);
    thief->loop->expects_message = false; /* it has had its spin */
    if (!steal(thief, false)) sleep_as_thief(thief, deadline);

    pthread_mutex_lock(&lock);
    bool was_called = !thief->asleep.next;
    if (!was_called) unlist(thief);
    thief->is_searcher = was_called && thief->is_worker;
    unlock();
    return was_called;
}

static void steal_or_sleep(struct coax__driver *idler, int64_t deadline) {
    struct thief *thief = (struct thief *)idler;
    struct coax__loop *loop = thief->loop;

    if (!thief->is_worker && !loop->children_away) {
        coax__wait_for_message(loop, deadline);
        return;
    }
    thief->has_stolen = false;
    while (!search(thief, deadline) && sleep_until_called(thief, deadline) && !loop->ready.head)
        continue;
    if (thief->is_searcher || thief->has_stolen) hand_on_search(thief); /* rule 3 */
}

static void stop_stealing(struct coax__driver *idler) {
    struct thief *thief = (struct thief *)idler;
    coax__release_deque(thief->deque);
    coax__release(thief, sizeof *thief);
}

static int count_from_environment(void) {
    const char *text = getenv("COAX_WORKERS");
    if (!text || !*text) return coax_usable_cores();
    char *end;
    long count = strtol(text, &end, 10);
    if (!*end && count >= 1 && count <= WORKERS_MAX) return (int)count;
    coax__log("coax: COAX_WORKERS is ignored, since it is not a number from 1 to %d", WORKERS_MAX);
    return coax_usable_cores();
}

static void reset_crew(void) {
    crew = (struct crew){.can_be_called = true};
    coax__list_init(&crew.sleeping_workers);
    coax__list_init(&crew.sleeping_helpers);
}

static void forget_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    reset_crew();
}

static void fix_worker_count(void) {
    pthread_mutex_lock(&lock);
    if (!is_count_fixed) {
        if (!worker_count) worker_count = count_from_environment();
        is_count_fixed = true;
        reset_crew();
        pthread_atfork(NULL, NULL, forget_after_fork);
    }
    pthread_mutex_unlock(&lock);
}

int coax_set_workers(int count) {
    if (count < 1 || count > WORKERS_MAX) return -EINVAL;
    pthread_mutex_lock(&lock);
    int error = is_count_fixed ? -EBUSY : 0;
    if (!error) worker_count = count;
    pthread_mutex_unlock(&lock);
    return error;
}

static struct thief *thief_of(struct coax__loop *loop) {
    if (loop->idler) return (struct thief *)loop->idler;
    fix_worker_count();
    struct thief *thief = coax__allocate(sizeof *thief, _Alignof(struct thief));
    *thief = (struct thief){.idler = {.wait = steal_or_sleep, .close = stop_stealing},
                            .loop = loop,
                            .deque = coax__acquire_deque(loop)};
    loop->idler = &thief->idler;
    return thief;
}

struct coax__deque *coax__deque_of(struct coax__loop *loop) {
    return thief_of(loop)->deque;
}

static void *work(void *unused) {
    coax__block_signals();
    struct coax__loop *loop = coax__this_loop();
    int error = coax__open_doorbell(loop);
    if (error) {
        pthread_mutex_lock(&lock);
        crew.started--;
        do_without_more_workers(error);
        unlock();
        return unused;
    }
    struct thief *thief = thief_of(loop);
    thief->is_worker = thief->is_searcher = true;
    coax_scope forever;
    coax__init_scope(&forever, COAX__PLAIN_SCOPE, &loop->ready);
    forever.children = 1;
    coax__run_scope(loop, &forever);
    return unused;
}
