/* glib ADDRESS: a GLib program whose timer counts, and coax tasks on its main loop that send each
 * count to whoever connects. SIGTERM or Ctrl-C ends the loop, and the tasks say goodbye.
 *
 *     coaxcc glib.c $(pkg-config --cflags --libs glib-2.0) -o glib */
#include <coax.h>

#include <glib-unix.h>
#include <stdio.h>

enum { TICK_MS = 50 };

static unsigned ticks;
static coax_condition ticked;
static int result;

static co_async int send_ticks(coax_stream *peer) {
    co_defer co_await coax_close(peer);
    char line[32];
    while (co_await coax_condition_wait(&ticked, NULL) == 0) {
        int size = snprintf(line, sizeof line, "tick %u\n", ticks);
        if (co_await coax_write(peer, line, (size_t)size) < 0) break;
    }
    coax_send(peer, "bye\n", 4);
    return 0;
}

static co_async int serve(const char *wanted, GMainLoop *loop) {
    co_defer g_main_loop_quit(loop);
    coax_listener *listener;
    co_try coax_listen(&listener, wanted);
    co_defer coax_listener_close(listener);
    coax_address address;
    co_try coax_listener_address(listener, &address);
    printf("listening on %s\n", address.text);
    fflush(stdout);
    co_scope {
        for (;;) {
            coax_stream *peer;
            co_try co_await coax_accept(listener, &peer);
            co_spawn send_ticks(peer);
        }
    }
}

static gboolean on_tick(gpointer data) {
    (void)data;
    ticks++;
    coax_condition_broadcast(&ticked);
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer loop) {
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

static gboolean run_coax(gint descriptor, GIOCondition condition, gpointer host) {
    (void)descriptor;
    (void)condition;
    coax_host_run_once(host);
    return G_SOURCE_CONTINUE;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: glib ADDRESS\n", stderr);
        return 2;
    }
    coax_host *host;
    result = coax_host_open(&host);
    if (!result) {
        g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
        guint source = g_unix_fd_add(coax_host_descriptor(host), G_IO_IN, run_coax, host);
        g_timeout_add(TICK_MS, on_tick, NULL);
        g_unix_signal_add(SIGTERM, on_signal, loop);
        g_unix_signal_add(SIGINT, on_signal, loop);
        coax_start(coax_host_scope(host), co_task(result = serve(argv[1], loop)));
        g_main_loop_run(loop);
        g_source_remove(source);
        coax_host_close(host);
    }
    if (result == -ECANCELED) return 0;
    fprintf(stderr, "glib: %s\n", coax_strerror(result));
    return 1;
}
