/* Reading what is typed, a line at a time. */
#include "client/client.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

/* Those that end or stop a process, which would leave the terminal without its echo. */
static const int interruptions[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGTSTP};

static co_async int skip_line(coax_stream *keyboard) {
    for (coax_view part; co_try co_await coax_peek(keyboard, &part, 1);) {
        const char *end = memchr(part.data, '\n', part.size);
        coax_consume(keyboard, end ? (size_t)(end + 1 - part.data) : part.size);
        if (end) break;
    }
    return 0;
}

co_async int read_typed_line(coax_stream *keyboard, coax_view *out) {
    int result = co_await coax_read_line(keyboard, out);
    if (result == -EMSGSIZE) co_try co_await skip_line(keyboard);
    return result;
}

/* If a signal comes before the line, *interruption is its number. */
static co_async int read_without_echo(coax_stream *keyboard, struct termios settings,
                                      coax_view *out, int *interruption) {
    coax_signals *signals;
    co_try coax_signals_open(&signals, interruptions, sizeof interruptions / sizeof *interruptions);
    co_defer coax_signals_close(signals);

    struct termios silent = settings;
    silent.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(STDIN_FILENO, TCSANOW, &silent);
    co_defer tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    co_try show_notice("password:", NULL);

    int result;
    co_race (NULL) {
        *interruption = co_spawn coax_signals_wait(signals);
        result = co_spawn read_typed_line(keyboard, out);
    }
    return result;
}

co_async int read_password(coax_stream *keyboard, coax_view *out) {
    struct termios settings;
    if (tcgetattr(STDIN_FILENO, &settings)) return co_await read_typed_line(keyboard, out);
    for (;;) {
        int interruption = 0;
        int result = co_await read_without_echo(keyboard, settings, out, &interruption);
        if (interruption <= 0) return result;
        tcflush(STDIN_FILENO, TCIFLUSH); /* or the shell would get half a password */
        raise(interruption);             /* returns if it is ignored, and after Ctrl-Z and fg */
        if (result != -ECANCELED) return result;
    }
}
