/* Tasks under another loop: one that only watches the descriptor, and libuv's. Whatever gives coax
 * work while that loop sleeps must wake it, or the alarm ends the test. */
#include "io/support.h"

#include <coax/libuv.h>

#include <pthread.h>
#include <uv.h>

static coax_host *host;
static coax_uv *uv;
static uv_loop_t loop;
static coax_scope *scope;
static int turns;

/* The two hosts */

static bool is_readable(int descriptor, int timeout_ms) {
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, timeout_ms) > 0;
}

static void on_due(uv_timer_t *timer) {
    ((void (*)(void))timer->data)();
    uv_close((uv_handle_t *)timer, NULL);
}

static void on_turn(uv_check_t *check) {
    (void)check;
    turns++;
}

static void run_under_libuv(void (*callback)(void)) {
    uv_timer_t timer = {.data = (void *)callback};
    uv_check_t counter;
    uv_check_init(&loop, &counter);
    uv_check_start(&counter, on_turn);
    uv_unref((uv_handle_t *)&counter);
    if (callback) {
        for (int turn = 0; turn < 10; turn++) uv_run(&loop, UV_RUN_NOWAIT);
        uv_update_time(&loop);
        uv_timer_init(&loop, &timer);
        uv_timer_start(&timer, on_due, 10, 0);
    }
    CHECK_EQ(0, uv_run(&loop, UV_RUN_DEFAULT));
    uv_close((uv_handle_t *)&counter, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
}

/* Runs until the tasks have ended. A callback is made once they have all gone to sleep. */
static void run_with(void (*callback)(void)) {
    turns = 0;
    if (uv) {
        run_under_libuv(callback);
        return;
    }
    int descriptor = coax_host_descriptor(host);
    if (callback) {
        while (!coax_host_deadline(host) || is_readable(descriptor, 2)) coax_host_run_once(host);
        callback();
    }
    do {
        while (!is_readable(descriptor, -1)) continue;
        turns++;
    } while (coax_host_run_once(host));
}

#define START(call) coax_start(scope, co_task(call))

/* What a callback can do to a task that sleeps */

static int result;
static coax_event event;
static coax_channel(int) channel;
static coax_waker waker;
static coax_scope *inner;
static struct pair pair;

static co_async int seven(void) { return 7; }

static int keep_waker(void *data, coax_waker given) {
    (void)data;
    waker = given;
    return COAX_PENDING;
}

static co_async int wait_for_waker(void) { return co_await coax_await(keep_waker, NULL, NULL); }

static co_async int wait_for_item(void) {
    int item;
    co_try co_await coax_channel_receive(channel, &item);
    return item;
}

static co_async int wait_in_scope(void) {
    co_scope {
        inner = co_this_scope;
        return co_await coax_sleep(COAX_NEVER);
    }
}

static co_async void open_streams(void) { pair = co_await open_pair(TCP); }

static void start_one(void) { START(result = seven()); }
static void set_event(void) { coax_event_set(&event); }
static void send_item(void) { CHECK_EQ(0, coax_channel_try_send(channel, 7)); }
static void wake(void) { CHECK(coax_wake(waker, 7)); }
static void hand_over(void) { CHECK(coax_hand_over(waker, 7)); }
static void cancel(void) { coax_cancel(inner); }
static void set_deadline(void) { coax_set_deadline(inner, coax_now() + 5 * MS); }
static void send_byte(void) { CHECK_EQ(0, coax_send(pair.near, "x", 1)); }

/* These two poll the back end, and so take the wake's ring from it. */
static void wake_and_run(void) {
    wake();
    CHECK_EQ(0, coax_run(co_task(coax_sleep(MS))));
}

static coax_task *stepped;

static void wake_and_step(void) {
    wake();
    CHECK(!coax_resume(stepped));
}

/* Closing takes in whatever else the kernel has ready, if the listener has a request in flight. */
static coax_listener *listener;

static co_async int wait_beside_listener(void) {
    coax_address address;
    listener = listening("127.0.0.1:0", &address);
    coax_stream *peer;
    co_scope {
        co_spawn coax_accept(listener, &peer);
        coax_cancel(co_this_scope);
    }
    return co_await wait_for_waker();
}

static void wake_and_close(void) {
    wake();
    coax_listener_close(listener);
}

static void expect(int expected, coax_task *task, void (*callback)(void)) {
    result = 1000;
    if (task) coax_start(scope, task);
    run_with(callback);
    CHECK_EQ(expected, result);
}

static void callbacks_reach_tasks(void) {
    expect(7, NULL, start_one);
    coax_event_clear(&event);
    expect(0, co_task(result = coax_event_wait(&event)), set_event);
    for (int shared = 0; shared < 2; shared++) {
        channel = shared ? coax_channel_new_shared(int, 1) : coax_channel_new(int, 1);
        expect(7, co_task(result = wait_for_item()), send_item);
        coax_channel_free(channel);
    }
    expect(7, co_task(result = wait_for_waker()), wake);
    expect(7, co_task(result = wait_for_waker()), hand_over);
    expect(7, co_task(result = wait_for_waker()), wake_and_run);
    stepped = co_task(coax_sleep(COAX_NEVER));
    CHECK(!coax_resume(stepped));
    expect(7, co_task(result = wait_for_waker()), wake_and_step);
    CHECK_EQ(0, coax_discard(stepped));
    expect(7, co_task(result = wait_beside_listener()), wake_and_close);
    expect(-ECANCELED, co_task(result = wait_in_scope()), cancel);
    expect(-ETIMEDOUT, co_task(result = wait_in_scope()), set_deadline);
    START(open_streams());
    run_with(NULL);
    expect(1, co_task(result = read_byte(pair.far)), send_byte);
    START(close_pair(pair));
    run_with(NULL);
}

/* Other threads */

static void *send_items(void *count) {
    for (int i = 1; i <= *(int *)count; i++) CHECK_EQ(0, coax_channel_send_blocking(channel, i));
    return NULL;
}

static co_async void receive_from_thread(int count) {
    channel = coax_channel_new_shared(int, 0);
    pthread_t thread;
    CHECK_EQ(0, pthread_create(&thread, NULL, send_items, &count));
    for (int i = 1; i <= count; i++) CHECK_EQ(i, co_await wait_for_item());
    co_offload { pthread_join(thread, NULL); }
    coax_channel_free(channel);
}

static int children_started; /* atomic */

/* Neither goes on until both have started, so one must be stolen. */
static co_async int meet(pthread_t home) {
    __atomic_add_fetch(&children_started, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&children_started, __ATOMIC_RELAXED) % 2) sched_yield();
    bool is_stolen = !pthread_equal(home, pthread_self());
    if (is_stolen) co_await settle();
    return is_stolen;
}

static co_async void have_child_stolen(void) {
    int first, second;
    co_parallel {
        first = co_spawn meet(pthread_self());
        second = co_spawn meet(pthread_self());
    }
    CHECK_EQ(1, first + second);
}

/* I/O and time */

static co_async void transfer(enum transport transport) {
    struct pair ends = co_await open_pair(transport);
    narrow(ends);
    co_scope {
        co_spawn send_pattern(ends.near, MIB);
        co_await expect_pattern(ends.far, 0, MIB);
    }
    co_await close_pair(ends);
}

static void *write_late(void *descriptor) {
    usleep(10000);
    CHECK_EQ(1, write(*(int *)descriptor, "x", 1));
    return NULL;
}

/* The byte comes while the host sleeps, with nothing else to wake it. Its end is left unread. */
static co_async void read_late_then_sleep(void) {
    int ends[2];
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    coax_stream *stream = adopted(ends[0]);
    pthread_t thread;
    CHECK_EQ(0, pthread_create(&thread, NULL, write_late, &ends[1]));
    CHECK_EQ(1, co_await read_byte(stream));
    pthread_join(thread, NULL);
    close(ends[1]);
    int64_t start = coax_now();
    CHECK_EQ(0, co_await coax_sleep(50 * MS));
    CHECK(coax_now() - start >= 50 * MS);
    co_await coax_close(stream);
}

static co_async void spin_until_event(void) {
    while (!event.is_set) co_await coax_reschedule();
}

static void set_event_from_timer(uv_timer_t *timer) {
    set_event();
    uv_close((uv_handle_t *)timer, NULL);
}

static void busy_task_lets_the_host_run(void) {
    coax_event_clear(&event);
    START(spin_until_event());
    uv_timer_t timer;
    if (uv) {
        uv_timer_init(&loop, &timer);
        uv_timer_start(&timer, set_event_from_timer, 5, 0);
    } else {
        CHECK_EQ(1, coax_host_run_once(host));
        CHECK_EQ(0, coax_host_deadline(host));
        set_event();
    }
    run_with(NULL);
}

static void run_scenarios(void) {
    callbacks_reach_tasks();
    START(receive_from_thread(500));
    START(have_child_stolen());
    run_with(NULL);
    START(transfer(TCP));
    START(transfer(PIPE));
    run_with(NULL);
    START(read_late_then_sleep());
    run_with(NULL);
    CHECK(turns < 40); /* it slept */
    busy_task_lets_the_host_run();
}

/* Opening and closing */

static co_async int end_slowly(void) {
    int error = co_await coax_sleep(COAX_NEVER);
    co_shield { co_await settle(); }
    return error;
}

static co_async void misuse_in_task(void) {
    coax_host *second;
    CHECK_EQ(-EDEADLK, coax_host_open(&second));
    CHECK_EQ(-EDEADLK, coax_host_run_once(host));
    CHECK_EQ(-EDEADLK, coax_host_close(host));
}

static void deadline_follows_the_timers(void) {
    int64_t due = coax_now() + 100 * COAX_SECOND;
    START(coax_sleep_until(due));
    CHECK_EQ(0, coax_host_deadline(host));
    while (!coax_host_deadline(host)) CHECK_EQ(1, coax_host_run_once(host));
    CHECK(coax_host_deadline(host) <= due + MS);
}

enum { EARLY_READERS = 50 };
static struct pair early[EARLY_READERS];
static int early_readers_left = EARLY_READERS;

static co_async void read_early(struct pair ends) {
    co_await hear(ends.far, "before, after");
    co_await close_pair(ends);
    if (!--early_readers_left) set_event();
}

static co_async void start_early_readers(void) {
    for (int i = 0; i < EARLY_READERS; i++) {
        early[i] = co_await open_pair(i % 2 ? UNIX : PIPE);
        coax_detach(co_task(read_early(early[i])));
    }
    co_await settle();
}

/* The back end has requests in flight when the host comes, and some have bytes waiting. */
static void open_amid_io(void) {
    CHECK_EQ(0, coax_run(co_task(start_early_readers())));
    for (int i = 0; i < EARLY_READERS; i++)
        CHECK(i % 3 || write(coax_descriptor(early[i].near), "before, ", 8) == 8);
    CHECK_EQ(0, coax_host_open(&host));
    scope = coax_host_scope(host);
    for (int i = 0; i < EARLY_READERS; i++)
        START(say(early[i].near, i % 3 ? "before, after" : "after"));
    expect(0, co_task(result = coax_event_wait(&event)), NULL);
}

static void host_gets_epoll_by_default(void) {
    unsetenv("COAX_BACKEND");
    CHECK_EQ(0, coax_host_open(&host));
    CHECK_TEXT("epoll", coax_backend());
    CHECK_EQ(0, coax_host_close(host));
}

static void under_a_bare_loop(void) {
    open_amid_io();
    coax_host *second;
    CHECK_EQ(-EBUSY, coax_host_open(&second));
    CHECK(!second);
    START(misuse_in_task());
    run_scenarios();
    deadline_follows_the_timers();
    START(result = end_slowly());
    CHECK_EQ(0, coax_host_close(host));
    CHECK_EQ(-ECANCELED, result);
}

static void open_on_libuv(void) {
    CHECK_EQ(0, uv_loop_init(&loop));
    CHECK_EQ(0, coax_uv_open(&uv, &loop));
    scope = coax_uv_scope(uv);
}

static void close_libuv_loop(void) {
    CHECK_EQ(0, uv_run(&loop, UV_RUN_DEFAULT));
    CHECK_EQ(0, uv_loop_close(&loop));
}

static void close_uv(void) { coax_uv_close(uv); }

static co_async void close_in_task(void) { close_uv(); }

static void close_handle(uv_handle_t *handle, void *data) {
    (void)data;
    uv_close(handle, NULL);
}

static void under_libuv(void) {
    open_on_libuv();
    run_scenarios();
    expect(-ECANCELED, co_task(result = end_slowly()), close_uv);
    close_libuv_loop();

    open_on_libuv();
    START(close_in_task());
    close_libuv_loop();

    open_on_libuv();
    close_uv();
    close_libuv_loop();

    open_on_libuv();
    result = 0;
    START(result = end_slowly());
    uv_walk(&loop, close_handle, NULL);
    close_libuv_loop();
    close_uv();
    CHECK_EQ(-ECANCELED, result);
}

/* What a task has sent still goes out at exit, when the program's loop is gone. */
static int exit_ends[2];

static void send_and_exit(void) {
    open_on_libuv();
    pair.near = adopted(exit_ends[0]);
    uv_run(&loop, UV_RUN_DEFAULT);
    CHECK_EQ(0, coax_send(pair.near, "last", 4));
    static volatile uv_loop_t remains; /* what it points to is no leak */
    remains = loop;
    (void)remains;
    memset(&loop, 0xff, sizeof loop);
}

static void output_outlives_the_loop(void) {
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, exit_ends));
    CHECK_EQ(0, in_child(send_and_exit));
    char bytes[8] = "";
    CHECK_EQ(4, read(exit_ends[1], bytes, sizeof bytes));
    CHECK_TEXT("last", bytes);
}

int main(void) {
    alarm(60);
    CHECK_EQ(0, in_child(host_gets_epoll_by_default));
    need_backend();
    output_outlives_the_loop();
    CHECK_EQ(0, coax_set_workers(2));
    under_a_bare_loop();
    under_libuv();
    int descriptors = count_descriptors();
    CHECK_EQ(0, coax_host_open(&host));
    CHECK_EQ(0, coax_host_close(host));
    CHECK_EQ(descriptors, count_descriptors());
}
