/* libuv ADDRESS: a libuv program that waits for a server to come up, and prints its greeting. The
 * progress timer and the signal are callbacks. The one function that retries, times out and reads a
 * line is a coax task on the same loop.
 *
 *     coaxcc libuv.c -lcoax-libuv -o libuv */
#include <coax/libuv.h>

#include <errno.h>
#include <stdio.h>
#include <uv.h>

enum { PROGRESS_MS = 100 };

static uv_timer_t progress;
static uv_signal_t interrupt;
static coax_uv *coax;
static int result;

static void on_progress(uv_timer_t *timer) {
    (void)timer;
    fputs("waiting\n", stderr);
}

static void on_interrupt(uv_signal_t *signal, int number) {
    (void)signal;
    (void)number;
    coax_cancel(coax_uv_scope(coax));
}

static void close_all(void) {
    uv_close((uv_handle_t *)&progress, NULL);
    uv_close((uv_handle_t *)&interrupt, NULL);
    coax_uv_close(coax);
}

static co_async int print_greeting(const char *address) {
    co_defer close_all();
    coax_stream *server;
    int error;
    while ((error = co_await coax_connect(&server, address)) == -ECONNREFUSED)
        co_try co_await coax_sleep(50 * COAX_MILLISECOND);
    if (error) return error;
    co_defer co_await coax_close(server);
    coax_view line;
    co_timeout (30 * COAX_SECOND) {
        if (!co_try co_await coax_read_line(server, &line)) return -ENODATA;
        puts(line.data);
    }
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: libuv ADDRESS\n", stderr);
        return 2;
    }
    uv_loop_t *loop = uv_default_loop();
    result = coax_uv_open(&coax, loop);
    if (!result) {
        uv_timer_init(loop, &progress);
        uv_timer_start(&progress, on_progress, PROGRESS_MS, PROGRESS_MS);
        uv_signal_init(loop, &interrupt);
        uv_signal_start(&interrupt, on_interrupt, SIGINT);
        coax_start(coax_uv_scope(coax), co_task(result = print_greeting(argv[1])));
        uv_run(loop, UV_RUN_DEFAULT);
    }
    if (!result) result = uv_loop_close(loop);
    if (result) fprintf(stderr, "libuv: %s\n", coax_strerror(result));
    return result != 0;
}
