/* delay-proxy TARGET MILLISECONDS: a TCP proxy that adds that much to each round trip, by holding
 * back what the target sends. It prints its loopback port, and runs until standard input ends. */
#include <coax.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARCELS_MAX = 4096 };

struct parcel {
    struct parcel *next;
    int64_t due;
    size_t size; /* 0 for the end of the stream */
    char bytes[];
};

struct delay_line {
    struct parcel *first, **end;
    coax_semaphore parcels, room;
};

static const char *target;
static int64_t delay_ns;

static co_async int take_in(struct delay_line *line, coax_stream *server) {
    for (;;) {
        co_try co_await coax_semaphore_acquire(&line->room);
        coax_view bytes;
        /* What came before a reset is still delivered. */
        if (co_await coax_read_some(server, &bytes) <= 0) bytes = (coax_view){"", 0};
        struct parcel *parcel = malloc(sizeof *parcel + bytes.size);
        if (!parcel) return -ENOMEM;
        *parcel = (struct parcel){.due = coax_now() + delay_ns, .size = bytes.size};
        memcpy(parcel->bytes, bytes.data, bytes.size);
        *line->end = parcel;
        line->end = &parcel->next;
        coax_semaphore_release(&line->parcels);
        if (!bytes.size) return 0;
    }
}

static void drop_first(struct delay_line *line) {
    struct parcel *parcel = line->first;
    line->first = parcel->next;
    if (!line->first) line->end = &line->first;
    free(parcel);
}

static co_async int give_out(struct delay_line *line, coax_stream *client) {
    for (;;) {
        co_try co_await coax_semaphore_acquire(&line->parcels);
        int64_t early_by = line->first->due - coax_now();
        if (early_by > 0) co_try co_await coax_sleep(early_by);
        if (!line->first->size) return co_await coax_shutdown(client);
        co_try co_await coax_write(client, line->first->bytes, line->first->size);
        drop_first(line);
        coax_semaphore_release(&line->room);
    }
}

static co_async int relay(coax_stream *client) {
    coax_stream *server;
    co_try co_await coax_connect(&server, target);
    co_defer co_await coax_close(server);
    struct delay_line line = {.end = &line.first, .room.permits = PARCELS_MAX};
    co_defer {
        while (line.first) drop_first(&line);
    }
    co_scope {
        co_try co_spawn take_in(&line, server);
        co_try co_spawn give_out(&line, client);
        co_await coax_copy(server, client);
        co_await coax_shutdown(server);
    }
    return 0;
}

/* Tests break connections on purpose, so errors are not reported. */
static co_async void serve(coax_stream *client) {
    co_await relay(client);
    co_await coax_close(client);
}

static co_async int accept_all(coax_listener *listener) {
    co_scope {
        for (;;) {
            coax_stream *client;
            co_try co_await coax_accept(listener, &client);
            co_spawn serve(client);
        }
    }
}

static co_async int wait_for_end_of_input(void) {
    coax_stream *input;
    co_try coax_adopt(&input, 0);
    co_defer co_await coax_close(input);
    for (coax_view bytes; co_try co_await coax_read_some(input, &bytes);) {}
    return 0;
}

co_async int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: delay-proxy TARGET MILLISECONDS\n", stderr);
        return 2;
    }
    target = argv[1];
    delay_ns = (int64_t)(strtod(argv[2], NULL) * COAX_MILLISECOND);
    coax_listener *listener;
    co_try coax_listen(&listener, "127.0.0.1:0");
    co_defer coax_listener_close(listener);
    printf("%d\n", coax_listener_port(listener));
    fflush(stdout);
    co_race (NULL) {
        co_spawn accept_all(listener);
        co_spawn wait_for_end_of_input();
    }
}
