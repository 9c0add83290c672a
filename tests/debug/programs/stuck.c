/* Programs that wait or spin in known ways, chosen by the first argument. For test_inspection.py.
 */
#define _GNU_SOURCE
#include <coax.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static coax_event never;
static coax_mutex left, right;
static coax_waker waker;
static volatile sig_atomic_t is_released;

static void release(int number) { is_released = number; }

static void announce(void) {
    puts("ready");
    fflush(stdout);
}

static co_async void helper(void) { co_await coax_event_wait(&never); }

static co_async void connection(int number) {
    char name[32];
    snprintf(name, sizeof name, "client %d", number);
    co_await coax_name_task(name);
    co_scope {
        co_spawn helper();
        co_await coax_sleep(3600 * COAX_SECOND);
    }
}

static co_async void acceptor(coax_listener *listener) {
    coax_stream *peer;
    co_await coax_accept(listener, &peer);
}

static co_async void receiver(coax_channel(int) items) {
    int item;
    co_await coax_channel_receive(items, &item);
}

static co_async void offloader(void) {
    co_offload {
        while (!coax_cancelled()) usleep(1000);
    }
}

static co_async void stepped(void) { co_await coax_event_wait(&never); }

static co_async void detached(void) { co_await coax_event_wait(&never); }

static co_async void recurse(int depth) {
    if (depth) co_await recurse(depth - 1);
    else co_await coax_event_wait(&never);
}

static co_async void posted(void) { co_await coax_sleep(COAX_NEVER); }

static co_async int crowd(void) {
    coax_listener *listener;
    co_try coax_listen(&listener, "127.0.0.1:0");
    coax_loops *loops;
    co_try coax_loops_start(&loops, 1);
    coax_post(loops, 0, co_task(posted()));
    coax_channel(int) items = coax_channel_new(int, 1);
    coax_resume(co_task(stepped()));
    coax_detach(co_task(detached()));
    co_scope {
        for (int i = 0; i < 100000; i++) co_spawn connection(i);
        co_spawn acceptor(listener);
        co_spawn receiver(items);
        co_spawn offloader();
        co_spawn recurse(10000);
        co_await coax_sleep(10 * COAX_MILLISECOND);
        announce();
        while (!is_released) co_await coax_sleep(COAX_MILLISECOND);
        coax_cancel(co_this_scope);
    }
    return co_await coax_loops_close(loops);
}

static co_async void spinner(void) {
    announce();
    while (!is_released) continue;
}

static co_async int spin(void) {
    co_scope {
        co_spawn helper();
        co_await coax_reschedule();
        co_spawn spinner();
        coax_cancel(co_this_scope);
    }
    return 0;
}

static co_async int watchdog(void) {
    co_try coax_set_watchdog(50 * COAX_MILLISECOND);
    co_await coax_sleep(100 * COAX_MILLISECOND);
    co_await coax_name_task("hog");
    return co_await spin();
}

static co_async int watchdog_after_fork(void) {
    co_try coax_set_watchdog(50 * COAX_MILLISECOND);
    pid_t child = fork();
    if (child < 0) return -errno;
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the test knows only of the parent */
        co_await coax_reschedule();
        return co_await spin();
    }
    while (!is_released) co_await coax_sleep(COAX_MILLISECOND);
    return 0;
}

static co_async void lock_both(coax_mutex *first, coax_mutex *second) {
    co_await coax_mutex_lock(first);
    co_await coax_reschedule();
    co_await coax_mutex_lock(second);
}

static co_async int locks(void) {
    coax_listener *unawaited;
    co_try coax_listen(&unawaited, "127.0.0.1:0");
    co_offload
        usleep(1);
    co_scope {
        co_spawn lock_both(&left, &right);
        co_spawn lock_both(&right, &left);
    }
    return 0;
}

static co_async void stolen(coax_channel(int) items) {
    usleep(5000);
    co_await receiver(items);
}

static co_async int threads(void) {
    coax_channel(int) items = coax_channel_new_shared(int, 1);
    coax_loops *loops;
    co_try coax_set_workers(2);
    co_try coax_loops_start(&loops, 2);
    coax_post(loops, 1, co_task(receiver(items)));
    co_parallel {
        for (int i = 0; i < 8; i++) co_spawn stolen(items);
    }
    return 0;
}

static co_async void nap(void) { usleep(1000); }

static co_async int leave_a_worker_idle(void) {
    co_try coax_set_workers(2);
    co_parallel {
        for (int i = 0; i < 8; i++) co_spawn nap();
    }
    return 0;
}

static void *send_late(void *items) {
    usleep(300000);
    coax_channel_send_blocking(*(coax_channel(int) *)items, 1);
    return NULL;
}

/* As like TSan's background thread as one of the program's can be. */
static void *send_after_raw_naps(void *items) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < 3; i++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100 * COAX_MILLISECOND}, NULL);
    coax_channel_send_blocking(*(coax_channel(int) *)items, 1);
    return NULL;
}

static void *leave_late(void *unused) {
    usleep(300000);
    return unused;
}

static co_async int await_thread(void *(*run)(void *data)) {
    coax_channel(int) items = coax_channel_new_shared(int, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, run, &items);
    co_await receiver(items);
    return pthread_join(thread, NULL);
}

static void *cancel_late(void *scope) {
    usleep(300000);
    coax_cancel(scope);
    return NULL;
}

static co_async int await_cancellation(void) {
    pthread_t thread;
    co_scope {
        pthread_create(&thread, NULL, cancel_late, co_this_scope);
        co_await helper();
        pthread_join(thread, NULL);
    }
    return 0;
}

static co_async int channels(void) {
    static coax_waitlist list;
    coax_channel(int) empty = coax_channel_new(int, 1);
    coax_channel(int) full = coax_channel_new(int, 0);
    printf("%p %p %p", (void *)empty, (void *)full, (void *)&list);
    co_scope {
        co_spawn receiver(empty);
        co_spawn coax_channel_send(full, 1);
        co_await coax_wait(&list, NULL);
    }
    return 0;
}

/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): coax_wake is made for handlers */
static void wake(int number) { coax_wake(waker, number - SIGALRM); }

static int set_alarm(void *data, coax_waker new_waker) {
    (void)data;
    waker = new_waker;
    signal(SIGALRM, wake);
    ualarm(300000, 0);
    return COAX_PENDING;
}

static co_async void oddly_named(void) {
    co_await coax_name_task("a \"b\"\\\n\xc3\xa9\xff\xed\xa0\x80");
    co_await coax_sleep(COAX_MILLISECOND);
    coax_print_tasks();
}

co_async int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    signal(SIGWINCH, release);
    if (!strcmp(mode, "crowd")) return co_await crowd();
    if (!strcmp(mode, "spin")) return co_await spin();
    if (!strcmp(mode, "watchdog")) return co_await watchdog();
    if (!strcmp(mode, "fork")) return co_await watchdog_after_fork();
    if (!strcmp(mode, "locks")) return co_await locks();
    if (!strcmp(mode, "threads")) return co_await threads();
    if (!strcmp(mode, "idle")) return co_await leave_a_worker_idle();
    if (!strcmp(mode, "sender")) return co_await await_thread(send_late);
    if (!strcmp(mode, "napper")) return co_await await_thread(send_after_raw_naps);
    if (!strcmp(mode, "leaver")) return co_await await_thread(leave_late);
    if (!strcmp(mode, "canceller")) return co_await await_cancellation();
    if (!strcmp(mode, "channels")) return co_await channels();
    if (!strcmp(mode, "alarm")) return co_await coax_await(set_alarm, NULL, NULL);
    co_scope { co_spawn oddly_named(); }
}
