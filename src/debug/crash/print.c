/* Prints a chain so that it fits a screen: repeats are counted, and a long one loses its middle. */
#include "debug/crash/crash.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINE_SIZE = 1024, HEAD_LINES = 64, TAIL_LINES = 32 };

static struct run {
    struct coax__place place;
    size_t repeats;
} runs[TAIL_LINES]; /* the last ones, as a ring */
static size_t run_count;

/* Without stdio's streams, whose locks the crash may hold. */
void coax__print_crash_line(const char *format, ...) {
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR) {}
}

/* Of the user's name in f__coax_resume or f.cold. */
static size_t name_length(const char *symbol) {
    const char *suffix = strstr(symbol, "__coax_");
    return suffix ? (size_t)(suffix - symbol) : strcspn(symbol, ".");
}

bool coax__belongs_to(const char *symbol, const char *function) {
    return symbol && function && name_length(symbol) == name_length(function) &&
           strncmp(symbol, function, name_length(symbol)) == 0;
}

static void print_run(size_t index) {
    const struct run *run = &runs[index % TAIL_LINES];
    const struct coax__place *place = &run->place;
    const char *name = place->function ? place->function : "?";
    const char *verb = place->is_spawn ? "started by" : "in";
    int length = (int)name_length(name);
    if (place->offset)
        coax__print_crash_line("  %s %.*s (%s+0x%zx)", verb, length, name, place->file,
                               (size_t)place->offset);
    else coax__print_crash_line("  %s %.*s (%s:%u)", verb, length, name, place->file, place->line);
    if (run->repeats) coax__print_crash_line("  ... %zu more of the same", run->repeats);
}

void coax__print_place(struct coax__place place) {
    struct run *last = run_count ? &runs[(run_count - 1) % TAIL_LINES] : NULL;
    if (last && last->place.is_split_off && !place.is_spawn &&
        coax__belongs_to(last->place.function, place.function)) {
        last->place.is_split_off = place.is_split_off;
        return;
    }
    if (last && last->place.line == place.line && last->place.offset == place.offset &&
        coax__belongs_to(last->place.function, place.function)) {
        /* A child of co_parallel is called from its spawn, wherever it runs. */
        if (place.is_spawn && !last->place.is_spawn) last->place.is_spawn = true;
        else last->repeats++;
        last->place.is_split_off = place.is_split_off;
        return;
    }
    if (last && run_count <= HEAD_LINES) print_run(run_count - 1);
    runs[run_count++ % TAIL_LINES] = (struct run){place, 0};
}

void coax__finish_places(void) {
    if (!run_count) return;
    size_t first = run_count <= HEAD_LINES ? run_count - 1 : HEAD_LINES;
    if (run_count - first > TAIL_LINES) {
        coax__print_crash_line("  ... %zu lines left out", run_count - first - TAIL_LINES);
        first = run_count - TAIL_LINES;
    }
    for (; first < run_count; first++) print_run(first);
    run_count = 0;
}
