/* Using one thread's object from another ends the program with a message that names the object. */
#include "loops-support.h"

#include <sys/resource.h>

struct large {
    long words[4];
};

static coax_channel(int) numbers;
static coax_channel(struct large) larges;
static coax_event event;
static coax_mutex mutex;
static coax_semaphore semaphore = {.permits = 8};
static coax_condition condition;
static coax_stream *stream;
static coax_listener *listener;

/* Each is done at home, which makes the inline paths ready, and then on another loop. */
#define USES(X)                                                                                    \
    X("a channel", co_await coax_channel_send(numbers, 1))                                         \
    X("a channel", co_await coax_channel_receive(numbers, &number))                                \
    X("a channel", co_await coax_channel_send(larges, (struct large){0}))                          \
    X("a channel", coax_channel_try_send(numbers, 1))                                              \
    X("a channel", coax_channel_try_receive(numbers, &number))                                     \
    X("a channel", coax_channel_close(numbers))                                                    \
    X("a channel", co_await coax_select(coax_on_receive(numbers, &number)))                        \
    X("an event", (coax_event_set(&event), co_await coax_event_wait(&event)))                      \
    X("an event", co_await coax_event_wait(&event))                                                \
    X("an event", coax_event_clear(&event))                                                        \
    X("a mutex", co_await coax_mutex_lock(&mutex))                                                 \
    X("a mutex", coax_mutex_unlock(&mutex))                                                        \
    X("a semaphore", co_await coax_semaphore_acquire(&semaphore))                                  \
    X("a semaphore", coax_semaphore_release(&semaphore))                                           \
    X("a condition", co_await coax_condition_wait(&condition, NULL))                               \
    X("a condition", coax_condition_signal(&condition))                                            \
    X("a condition", coax_condition_broadcast(&condition))                                         \
    X("a stream", co_await read_byte(stream))                                                      \
    X("a stream", co_await coax_write(stream, "x", 1))                                             \
    X("a stream", coax_send(stream, "x", 1))                                                       \
    X("a stream", co_await coax_flush(stream))                                                     \
    X("a stream", co_await coax_accept(listener, &stream))

#define AS_NAME(name, use) name,
#define AS_STEP(name, use)                                                                         \
    if (!which--) (void)(use);

static co_async void use(int which) {
    int number;
    co_timeout (MS) { USES(AS_STEP) }
}

static co_async void use_on_two_loops(int which) {
    coax_address address;
    listener = listening("127.0.0.1:0", &address);
    stream = (co_await open_pair(UNIX)).near;
    numbers = coax_channel_new(int, 8);
    larges = coax_channel_new(struct large, 8);
    for (int i = 0; i < 4; i++) CHECK_EQ(0, coax_channel_try_send(numbers, i));
    co_await use(which);
    co_await coax_run_on(started(1), 0, co_task(use(which)));
}

static co_async void use_in_offload(void) {
    co_await use(7);
    co_offload { coax_event_set(&event); }
}

static co_async void free_channel(void) { coax_channel_free(numbers); }

static co_async void free_under_a_waiter(void) {
    numbers = coax_channel_new(int, 0);
    co_scope {
        co_spawn coax_channel_send(numbers, 1);
        co_await coax_run_on(started(1), 0, co_task(free_channel()));
    }
}

static void check_aborts(const char *name, coax_task *misuse) {
    int ends[2];
    CHECK_EQ(0, pipe(ends));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(ends[1], STDERR_FILENO);
        _exit(coax_run(misuse));
    }
    coax_discard(misuse);
    close(ends[1]);
    int status;
    CHECK_EQ(child, waitpid(child, &status, 0));
    char message[1024] = "", expected[64];
    CHECK(read(ends[0], message, sizeof message - 1) >= 0);
    close(ends[0]);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    CHECK(strstr(message, "loop"));
    message[snprintf(expected, sizeof expected, "coax: %s", name)] = '\0';
    CHECK_TEXT(expected, message);
}

static co_async void first_user_owns_it(void) {
    coax_loops *loops = started(1);
    numbers = coax_channel_new(int, 1);
    int number = 0;
    CHECK_EQ(0, coax_post(loops, 0, co_task(coax_channel_send(numbers, 7))));
    CHECK_EQ(0, co_await coax_run_on(loops, 0, co_task(coax_channel_receive(numbers, &number))));
    CHECK_EQ(7, number);
    coax_channel_free(numbers);
    co_await finish(loops);
}

int main(void) {
    static const char *const names[] = {USES(AS_NAME)};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        check_aborts(names[i], co_task(use_on_two_loops((int)i)));
    check_aborts("an event", co_task(use_in_offload()));
    check_aborts("a channel", co_task(free_under_a_waiter()));
    RUN(first_user_owns_it());
}
