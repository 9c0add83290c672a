/* A chain may go on in a task of another thread. That thread is stopped by a signal, in which it
 * unwinds its own stack, and its tasks then hold still. */
#define _GNU_SOURCE
#include "platform/threads.h"
#include "debug/crash/crash.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <unwind.h>

enum {
    HANDLER_STACK_SIZE = 256 * 1024,
    ADDRESSES_MAX = 1 << 22,
    STOP_SIGNAL = SIGURG,
    STOP_PAUSE_MS = 10,
    STOP_ATTEMPTS = 200,
};

struct thread {
    coax__link link;
    pthread_t id;
    struct coax__loop *const *loop;
    void *stack;    /* NULL if it had one already */
    int is_stopped; /* atomic */
    struct coax__snapshot snapshot;
};

static coax__link threads = {&threads, &threads};
static _Thread_local struct thread this_thread;
static pthread_key_t exit_key;

static void release_thread(void *data) {
    struct thread *thread = data;
    coax__lock_shared();
    coax__list_remove(&thread->link);
    coax__unlock_shared();
    stack_t now;
    if (!thread->stack || sigaltstack(NULL, &now) != 0) return;
    if (now.ss_sp == thread->stack) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    coax__unreserve(thread->stack, HANDLER_STACK_SIZE);
}

static void forget_other_threads(void) {
    coax__list_init(&threads);
    if (this_thread.loop) coax__list_append(&threads, &this_thread.link);
}

static void prepare(void) {
    pthread_key_create(&exit_key, release_thread);
    pthread_atfork(NULL, NULL, forget_other_threads);
}

void coax__guard_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct thread *thread = &this_thread;
    if (thread->loop) return;
    pthread_once(&once, prepare);
    thread->id = pthread_self();
    thread->loop = &coax__thread_loop;
    stack_t now;
    if (sigaltstack(NULL, &now) == 0 && (now.ss_flags & SS_DISABLE))
        thread->stack = coax__reserve(HANDLER_STACK_SIZE);
    if (thread->stack)
        sigaltstack(&(stack_t){.ss_sp = thread->stack, .ss_size = HANDLER_STACK_SIZE}, NULL);
    coax__lock_shared();
    coax__list_append(&threads, &thread->link);
    coax__unlock_shared();
    pthread_setspecific(exit_key, thread);
}

static _Unwind_Reason_Code add_address(struct _Unwind_Context *context, void *data) {
    struct coax__snapshot *snapshot = data;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    /* A return address may belong to the line after the call. */
    if (address && (snapshot->count || was_interrupted))
        snapshot->addresses[snapshot->count++] = address - !was_interrupted;
    return snapshot->count < ADDRESSES_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void coax__take_snapshot(struct coax__snapshot *snapshot) {
    snapshot->loop = coax__thread_loop;
    snapshot->addresses = coax__reserve(ADDRESSES_MAX * sizeof *snapshot->addresses);
    if (snapshot->addresses) _Unwind_Backtrace(add_address, snapshot);
}

static void on_stop(int number) {
    (void)number;
    if (coax__thread_loop->cx.cursor) return; /* the frames are on their way to their task */
    coax__take_snapshot(&this_thread.snapshot);
    __atomic_store_n(&this_thread.is_stopped, 1, __ATOMIC_RELEASE);
    for (;;) pause();
}

static const struct coax__snapshot *stop(struct thread *thread) {
    sigaction(STOP_SIGNAL, &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESTART},
              NULL);
    for (int attempt = 0; attempt < STOP_ATTEMPTS; attempt++) {
        poll(NULL, 0, STOP_PAUSE_MS);
        if (__atomic_load_n(&thread->is_stopped, __ATOMIC_ACQUIRE)) return &thread->snapshot;
        pthread_kill(thread->id, STOP_SIGNAL);
    }
    return NULL;
}

const struct coax__snapshot *coax__stop_thread(const coax__queue *queue) {
    for (coax__link *link = threads.next; link != &threads; link = link->next) {
        struct thread *thread = COAX__CONTAINER(link, struct thread, link);
        if (thread != &this_thread && *thread->loop && &(*thread->loop)->ready == queue)
            return stop(thread);
    }
    return NULL;
}
