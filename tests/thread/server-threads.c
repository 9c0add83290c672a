/* coax_serve on several loops: spreading, the limit, state for each loop, and shutting down. */
#include "loops-support.h"

/* A loop's own, so TSan reports a handler that gets another's. */
struct state {
    coax_server_loop *loop;
    int open;
};

static struct {
    int failing_loop, stuck_loop, broken_loop;
    coax_channel(int) breakage;
    struct state *states[THREADS];
    atomic_int set_up, stopping, torn_down, started, timed_out, cancelled;
} run;

static coax_address address;
static coax_listener *listener;

static co_async int count_open(int index) { return run.states[index]->open; }

/* Answers each byte with its loop's number; or '?' with the connections of all loops. */
static co_async int handle(coax_stream *peer, void *data) {
    struct state *state = data;
    coax_loops *loops = state->loop->loops;
    CHECK_EQ(coax_loops_count(loops), run.set_up);
    CHECK_EQ(state->loop->index, coax_loops_index(loops));
    run.started++;
    state->open++;
    co_defer {
        state->open--;
        run.timed_out += coax_cancelled() == -ETIMEDOUT;
        run.cancelled += coax_cancelled() == -ECANCELED;
    }
    for (char request; co_try co_await coax_read(peer, &request, 1);) {
        char reply = request == '?' ? 0 : (char)state->loop->index;
        for (int i = 0, open; request == '?' && i < coax_loops_count(loops); i++) {
            co_try co_await coax_run_on(loops, i, co_task(open = count_open(i)));
            reply = (char)(reply + open);
        }
        co_try co_await coax_write(peer, &reply, 1);
    }
    /* The server's own close may suspend, and it would count the connection for longer than `open`.
     */
    return co_await coax_close(peer);
}

static co_async int await_breakage(void) {
    int error;
    return co_await coax_channel_receive(run.breakage, &error) == 0 ? error : 0;
}

static co_async void count_stopping(coax_server_loop *loop) {
    if (co_await coax_event_wait(&loop->stopping) == 0) run.stopping++;
}

static co_async int each_loop(coax_server_loop *loop, void *data) {
    CHECK(data == &run);
    co_try co_await coax_sleep(loop->index == run.stuck_loop ? COAX_NEVER : loop->index % 3 * MS);
    if (loop->index == run.failing_loop) return -EDOM;
    struct state state = {.loop = loop};
    run.states[loop->index] = &state;
    run.set_up++;
    co_defer {
        CHECK_EQ(0, co_await coax_sleep(MS));
        CHECK_EQ(0, state.open);
        run.torn_down++;
    }
    co_scope {
        co_spawn count_stopping(loop);
        if (loop->index == run.broken_loop) co_try co_spawn await_breakage();
        co_try co_await coax_serve_loop(loop, &state);
    }
    return 0;
}

static void prepare(const char *wanted) {
    memset(&run, 0, sizeof run);
    run.failing_loop = run.stuck_loop = run.broken_loop = -1;
    listener = listening(wanted, &address);
}

static co_async void serve(coax_server_options options, int result) {
    options.data = &run;
    if (!options.each_loop) options.each_loop = each_loop;
    CHECK_EQ(result, co_await coax_serve(listener, handle, &options));
    CHECK_EQ(run.set_up, run.torn_down);
    coax_listener_close(listener);
}

static co_async int ask(coax_stream *client, const char *request) {
    char reply;
    co_await say(client, request);
    CHECK_EQ(0, co_await coax_read_exactly(client, &reply, 1));
    return reply;
}

static co_async void connect_all(coax_stream **clients, int count) {
    for (int i = 0; i < count; i++) CHECK_EQ(0, co_await coax_connect(&clients[i], address.text));
}

static co_async void close_all(coax_stream **clients, int count) {
    for (int i = 0; i < count; i++) co_await coax_close(clients[i]);
}

static co_async void spreads_evenly(const char *wanted, int threads) {
    coax_stream *clients[2 * THREADS];
    int count = 2 * threads;
    prepare(wanted);
    co_scope {
        co_spawn serve((coax_server_options){.threads = threads, .grace_ns = COAX_NEVER}, 0);
        co_await connect_all(clients, count);
        for (int i = 0; i < count; i++) CHECK_EQ(i % threads, co_await ask(clients[i], "!"));

        /* The loop that loses a connection gets the next, out of turn. */
        co_await coax_close(clients[count - 1]);
        while (co_await ask(clients[0], "?") == count) co_await settle();
        co_await connect_all(&clients[count - 1], 1);
        CHECK_EQ(threads - 1, co_await ask(clients[count - 1], "!"));

        /* Every loop's state outlasts the last connection. */
        CHECK_EQ(0, run.stopping);
        coax_listener_stop(listener);
        co_await until_at_least(&run.stopping, threads);
        co_await close_all(clients + 1, count - 1);
        while (co_await ask(clients[0], "?") > 1) co_await settle();
        CHECK_EQ(0, run.torn_down);
        co_await close_all(clients, 1);
    }
    CHECK_EQ(threads, run.torn_down);
    CHECK_EQ(0, run.cancelled + run.timed_out);
}

static co_async void limit_is_for_all_loops(void) {
    enum { LIMIT = 3, CLIENTS = 100 };
    coax_stream *clients[CLIENTS];
    prepare("127.0.0.1:0");
    co_scope {
        co_spawn serve((coax_server_options){.threads = THREADS, .connections_max = LIMIT}, 0);
        co_await connect_all(clients, CLIENTS);
        for (int i = 0; i < CLIENTS; i++) {
            co_await ask(clients[i], "!");
            CHECK(run.started <= i + LIMIT);
            co_await coax_close(clients[i]);
        }
        coax_listener_stop(listener);
    }
}

enum ending { GRACE_ENDS, SECOND_SIGNAL, CALLER_CANCELS, LOOP_BREAKS };

static co_async void handlers_are_cancelled(enum ending ending, int result) {
    coax_stream *clients[THREADS];
    prepare("127.0.0.1:0");
    run.breakage = coax_channel_new_shared(int, 1);
    if (ending == LOOP_BREAKS) run.broken_loop = 5;
    co_scope {
        int64_t grace_ns = ending == GRACE_ENDS ? 10 * MS : COAX_NEVER;
        co_spawn serve((coax_server_options){.threads = THREADS, .grace_ns = grace_ns}, result);
        co_await connect_all(clients, THREADS);
        co_await until_at_least(&run.started, THREADS);
        if (ending == CALLER_CANCELS) coax_cancel(co_this_scope);
        else if (ending == LOOP_BREAKS) CHECK_EQ(0, coax_channel_try_send(run.breakage, result));
        else raise(SIGTERM);
        if (ending == SECOND_SIGNAL) raise(SIGINT);
    }
    CHECK_EQ(THREADS, ending == GRACE_ENDS ? run.timed_out : run.cancelled);
    for (int i = 0; i < THREADS; i++) CHECK_EQ(0, co_await read_byte(clients[i]));
    co_await close_all(clients, THREADS);
    coax_channel_free(run.breakage);
}

/* RUN checks that no descriptor on its way to a loop is left open. */
static co_async void cancelled_amid_arrivals(void) {
    coax_stream *clients[2 * THREADS];
    for (int served = 0; served < 6; served++) {
        prepare("127.0.0.1:0");
        co_await connect_all(clients, 2 * THREADS);
        co_scope {
            co_spawn serve((coax_server_options){.threads = 4}, -ECANCELED);
            while (run.started < served) co_await coax_reschedule();
            coax_cancel(co_this_scope);
        }
        co_await close_all(clients, 2 * THREADS);
    }
}

static co_async void failed_set_up_serves_nobody(int failing_loop) {
    coax_stream *client;
    prepare("127.0.0.1:0");
    run.failing_loop = failing_loop;
    co_await connect_all(&client, 1);
    co_await serve((coax_server_options){.threads = 4}, -EDOM);
    CHECK_EQ(0, run.started);
    co_await close_all(&client, 1);
}

static co_async void signal_ends_a_stuck_set_up(void) {
    prepare("127.0.0.1:0");
    run.stuck_loop = 2;
    co_scope {
        co_spawn serve((coax_server_options){.threads = 3}, 0);
        co_await until_at_least(&run.set_up, 2);
        raise(SIGTERM);
    }
}

static co_async int forget_to_serve(coax_server_loop *loop, void *data) {
    return loop->index == 1 ? 0 : co_await coax_serve_loop(loop, data);
}

static co_async void refused(coax_server_options options) {
    prepare("127.0.0.1:0");
    co_await serve(options, -EINVAL);
}

int main(void) {
    char unix_address[64];
    (void)snprintf(unix_address, sizeof unix_address, "unix:@coax-test-%d", (int)getpid());
    RUN(spreads_evenly("127.0.0.1:0", 1));
    RUN(spreads_evenly("127.0.0.1:0", THREADS));
    if (UNIX < TRANSPORTS) RUN(spreads_evenly(unix_address, 3));
    RUN(limit_is_for_all_loops());
    RUN(handlers_are_cancelled(GRACE_ENDS, 0));
    RUN(handlers_are_cancelled(SECOND_SIGNAL, 0));
    RUN(handlers_are_cancelled(CALLER_CANCELS, -ECANCELED));
    RUN(handlers_are_cancelled(LOOP_BREAKS, -EDOM));
    RUN(cancelled_amid_arrivals());
    RUN(failed_set_up_serves_nobody(0));
    RUN(failed_set_up_serves_nobody(2));
    RUN(signal_ends_a_stuck_set_up());
    RUN(refused((coax_server_options){.threads = -1}));
    RUN(refused((coax_server_options){.threads = 2, .each_loop = forget_to_serve}));
}
