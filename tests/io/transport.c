/* Streams made of a program's own functions: a layer that changes every byte, and a transport whose
 * every call takes time. */
#include "transfer.h"

/* The layer */

struct inverter {
    coax_stream *below;
};

static void invert(char *to, const char *from, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] = (char)~from[i];
}

static co_async ptrdiff_t read_inverted(void *state, void *buf, size_t capacity) {
    ptrdiff_t size = co_try co_await coax_read(((struct inverter *)state)->below, buf, capacity);
    invert(buf, buf, (size_t)size);
    return size;
}

static co_async int write_inverted(void *state, const void *buf, size_t size) {
    char *inverted = malloc(size);
    co_defer free(inverted);
    invert(inverted, buf, size);
    return co_await coax_write(((struct inverter *)state)->below, inverted, size);
}

static co_async int shut_down_below(void *state) {
    return co_await coax_shutdown(((struct inverter *)state)->below);
}

static co_async int close_below(void *state, int error) {
    coax_stream *below = ((struct inverter *)state)->below;
    free(state);
    if (error || coax_cancelled()) coax_set_option(below, COAX_CLOSE_TIMEOUT, 0);
    return co_await coax_close(below);
}

static const coax_transport inverting = {.read = read_inverted,
                                         .write = write_inverted,
                                         .shutdown = shut_down_below,
                                         .close = close_below};

static struct inverter *add_inverter(coax_stream *stream) {
    struct inverter *self = malloc(sizeof *self);
    CHECK_EQ(0, coax_add_layer(stream, &self->below, &inverting, self));
    return self;
}

static co_async void invert_both_ends(struct pair pair) {
    add_inverter(pair.near);
    add_inverter(pair.far);
}

static co_async void layer_added_midway(void) {
    struct pair pair = co_await open_bare_pair(TCP);
    int descriptor = coax_descriptor(pair.near);
    narrow(pair);
    CHECK_EQ(0, coax_set_option(pair.far, COAX_READ_LIMIT, 2));
    CHECK_EQ(0, coax_send(pair.near, pattern(), MIB));
    co_await settle();
    CHECK(!coax_transport_state(pair.near, &inverting));
    CHECK(add_inverter(pair.near) == coax_transport_state(pair.near, &inverting));
    CHECK_EQ(descriptor, coax_descriptor(pair.near));
    co_await say(pair.near, "once ");
    add_inverter(pair.near);
    co_await say(pair.near, "twice\n");

    static char plain[MIB];
    CHECK_EQ(0, co_await coax_read_exactly(pair.far, plain, MIB));
    CHECK(is_pattern(plain, 0, MIB));
    add_inverter(pair.far);
    co_await hear(pair.far, "once ");
    co_await settle();
    coax_view line;
    CHECK_EQ(-EMSGSIZE, co_await coax_read_line(pair.far, &line));
    add_inverter(pair.far);
    co_await hear(pair.far, "twice\n");
    co_await close_pair(pair);
}

static co_async void layer_over_a_long_queue(void) {
    struct pair pair = co_await open_bare_pair(TCP);
    narrow(pair);
    CHECK_EQ(0, coax_set_option(pair.near, COAX_SEND_LIMIT, TOO_MUCH));
    CHECK_EQ(0, coax_send(pair.near, pattern(), 2 * MIB));
    CHECK_EQ(0, coax_send(add_inverter(pair.near)->below, "greeting", 8));
    static char plain[2 * MIB];
    CHECK_EQ(0, co_await coax_read_exactly(pair.far, plain, sizeof plain));
    CHECK(is_pattern(plain, 0, sizeof plain));
    co_await hear(pair.far, "greeting");
    co_await close_pair(pair);
}

static co_async void no_layer_under_a_reader(void) {
    struct pair pair = co_await open_bare_pair(TCP);
    co_scope {
        co_spawn hear(pair.far, "x");
        CHECK_EQ(-EBUSY, coax_add_layer(pair.far, &(coax_stream *){NULL}, &inverting, NULL));
        co_await say(pair.near, "x");
    }
    co_await close_pair(pair);
}

static co_async void broken_write_resets_below(void) {
    struct pair pair = co_await open_bare_pair(TCP);
    co_await invert_both_ends(pair);
    co_await break_write_side(pair);
    int end;
    co_scope {
        co_spawn read_pattern(pair.far, 0, &end);
        while (coax_unsent(pair.near)) co_await settle();
        co_await settle();
        CHECK_EQ(-EPIPE, co_await coax_close(pair.near));
    }
    check_reset(pair.far, end);
    co_await coax_close(pair.far);
}

/* The transport. It gives `input` once and then nothing, and notes what it is written. */

struct recorder {
    const char *input;
    int64_t write_ns;
    int write_error, calls_under_way, writes, closes, close_error;
    char output[64];
};

static co_async int take_time(struct recorder *self, int64_t ns) {
    self->calls_under_way++;
    co_defer self->calls_under_way--;
    co_defer co_await coax_sleep(MS); /* as a job on another thread would not end at once */
    return co_await coax_sleep(ns);
}

static co_async ptrdiff_t replay(void *state, void *buf, size_t capacity) {
    struct recorder *self = state;
    if (!self->input) return co_await take_time(self, COAX_NEVER);
    int size = snprintf(buf, capacity, "%s", self->input);
    self->input = NULL;
    return size;
}

static co_async int record(void *state, const void *buf, size_t size) {
    struct recorder *self = state;
    self->writes++;
    if (self->write_ns) co_try co_await take_time(self, self->write_ns);
    strncat(self->output, buf, size);
    return self->write_error;
}

static co_async int never_finish(void *state) { return co_await take_time(state, COAX_NEVER); }

static co_async int note_close(void *state, int error) {
    struct recorder *self = state;
    CHECK_EQ(0, self->calls_under_way);
    self->closes++;
    self->close_error = error;
    return 0;
}

static coax_stream *recording(struct recorder *recorder) {
    static const coax_transport functions = {
        .read = replay, .write = record, .shutdown = never_finish, .close = note_close};
    coax_stream *stream;
    CHECK_EQ(0, coax_transport_open(&stream, &functions, recorder, -1));
    return stream;
}

static co_async void replies_are_batched(void) {
    struct recorder recorder = {.input = "abcd"};
    coax_stream *stream = recording(&recorder);
    co_await hear(stream, "a");
    co_await say(stream, "1");
    co_await say(stream, "2");
    CHECK_EQ(0, recorder.writes);
    co_await settle();
    CHECK_EQ(1, recorder.writes);
    co_await hear(stream, "bcd");
    co_await say(stream, "3");
    CHECK_TEXT("123", recorder.output);
    CHECK_EQ(0, co_await coax_close(stream));
    CHECK_EQ(1, recorder.closes);
}

static co_async void writes_outlive_their_writer(void) {
    struct recorder recorder = {.write_ns = 5 * MS};
    coax_stream *stream = recording(&recorder);
    co_scope {
        co_await say(stream, "1");
        co_await say(stream, "2");
        co_await say(stream, "3");
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(0, co_await coax_close(stream));
    CHECK_TEXT("123", recorder.output);
    CHECK_EQ(2, recorder.writes);
}

static co_async void late_error_surfaces(void) {
    struct recorder recorder = {.write_ns = MS, .write_error = -ENOSPC};
    coax_stream *stream = recording(&recorder);
    co_await say(stream, "1");
    CHECK_EQ(-ENOSPC, co_await coax_flush(stream));
    CHECK_EQ(-ENOSPC, co_await coax_close(stream));
    CHECK_EQ(-ENOSPC, recorder.close_error);
}

static co_async void close_ends_every_call(int64_t write_ns) {
    struct recorder recorder = {.write_ns = write_ns};
    coax_stream *stream = recording(&recorder);
    CHECK_EQ(0, coax_set_option(stream, COAX_CLOSE_TIMEOUT, 20 * MS));
    co_await say(stream, "1");
    ptrdiff_t read;
    int shut;
    co_scope {
        read = co_spawn read_byte(stream);
        shut = co_spawn coax_shutdown(stream);
        CHECK_EQ(write_ns ? -ETIMEDOUT : 0, co_await coax_close(stream));
    }
    CHECK_EQ(-EBADF, read);
    CHECK_EQ(-EBADF, shut);
    CHECK_EQ(1, recorder.closes);
}

static co_async void full_queue_wakes_the_reader(void) {
    struct recorder recorder = {.write_ns = COAX_NEVER};
    coax_stream *stream = recording(&recorder);
    ptrdiff_t read;
    co_scope {
        read = co_spawn read_byte(stream);
        while (coax_send(stream, pattern(), 10 * KIB) == 0) continue;
    }
    CHECK_EQ(-ENOBUFS, read);
    CHECK_EQ(-ENOBUFS, co_await coax_close(stream));
}

static co_async int take_once_allowed(void *permits, const void *buf, size_t size) {
    (void)buf;
    CHECK(size <= 64 * KIB);
    return co_await coax_semaphore_acquire(permits);
}

static co_async void queue_counts_only_what_is_left(void) {
    static const coax_transport functions = {.write = take_once_allowed};
    coax_semaphore pieces = {.permits = 8};
    coax_stream *stream;
    CHECK_EQ(0, coax_transport_open(&stream, &functions, &pieces, -1));
    CHECK_EQ(0, coax_send(stream, pattern(), MIB));
    CHECK_EQ(0, coax_send(stream, pattern(), MIB / 2));
    CHECK_EQ(MIB, coax_unsent(stream));
    CHECK_EQ(-ENOBUFS, coax_send(stream, pattern(), 1));
    CHECK_EQ(-ENOBUFS, co_await coax_close(stream));
}

static co_async void missing_functions(void) {
    static const coax_transport nothing;
    coax_stream *stream;
    CHECK_EQ(0, coax_transport_open(&stream, &nothing, NULL, -1));
    CHECK_EQ(0, co_await coax_flush(stream));
    CHECK_EQ(-EBADF, co_await read_byte(stream));
    CHECK_EQ(-EBADF, co_await coax_write(stream, "x", 1));
    CHECK_EQ(-EBADF, co_await coax_close(stream));
}

#ifndef _WIN32
static struct recorder *shared_recorder;

static co_async void write_and_exit(void) {
    static coax_stream *left_open;
    left_open = recording(shared_recorder);
    co_await say(left_open, "1");
    co_await say(left_open, "2");
    exit(0);
}

static void run_write_and_exit(void) { RUN(write_and_exit()); }

static void output_survives_exit(void) {
    shared_recorder = mmap(NULL, sizeof *shared_recorder, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared_recorder->write_ns = 5 * MS;
    CHECK_EQ(0, in_child(run_write_and_exit));
    CHECK_TEXT("12", shared_recorder->output);
}
#endif

int main(void) {
#ifndef _WIN32
    output_survives_exit();
#endif
    RUN(replies_are_batched());
    RUN(writes_outlive_their_writer());
    RUN(late_error_surfaces());
    RUN(close_ends_every_call(0));
    RUN(close_ends_every_call(COAX_NEVER));
    RUN(full_queue_wakes_the_reader());
    RUN(queue_counts_only_what_is_left());
    RUN(missing_functions());
    RUN(layer_added_midway());
    RUN(layer_over_a_long_queue());
    RUN(no_layer_under_a_reader());
    RUN(broken_write_resets_below());
    add_layers = invert_both_ends;
    check_transfers(TCP);
}
