/* COAX_TRACE: a slice for each turn that a task takes, in Chrome's trace format. Each flush ends
 * the JSON and the next writes over that end, so the file is whole however the program stops. */
#define _GNU_SOURCE
#include "debug/chain.h"
#include "debug/watched.h"
#include "platform/clock.h"
#include "runtime/hooks.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { FLUSH_AT = 48 * 1024, BUFFER_SIZE = 64 * 1024, FLUSH_INTERVAL_NS = 100000000 };
enum { DEPTH_NAMED_MAX = 256 };
#define END "\n]}\n"

atomic_bool coax__is_tracing;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char buffer[BUFFER_SIZE];
static struct coax__text text = {-1, buffer, sizeof buffer, 0};
static int64_t opened_at, flushed_at;
static int process;
static bool can_seek;

static void flush(void) {
    if (!text.size) return;
    if (can_seek) coax__print(&text, END);
    coax__flush_text(&text);
    if (can_seek) lseek(text.descriptor, -(off_t)strlen(END), SEEK_CUR);
}

void coax__flush_timeline(void) {
    if (!coax__is_tracing) return;
    pthread_mutex_lock(&lock);
    flush();
    pthread_mutex_unlock(&lock);
}

void coax__rescue_timeline(void) {
    if (!coax__is_tracing || pthread_mutex_trylock(&lock) != 0) return;
    flush();
    coax__is_tracing = false;
    pthread_mutex_unlock(&lock);
}

static void finish(void) {
    if (!atomic_exchange(&coax__is_tracing, false)) return;
    pthread_mutex_lock(&lock);
    if (!can_seek) coax__print(&text, END);
    flush();
    pthread_mutex_unlock(&lock);
}

static void leave_to_parent(void) { coax__is_tracing = false; }

/* A program that this one starts inherits the variable, and finds the file locked. */
static int open_unshared(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return file;
    close(file);
    char own_path[PATH_MAX];
    (void)snprintf(own_path, sizeof own_path, "%s.%d", path, process);
    return open(own_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

void coax__open_timeline(const char *path) {
    process = getpid();
    text.descriptor = open_unshared(path);
    if (text.descriptor < 0) {
        coax__log("coax: COAX_TRACE: cannot write %s: %s", path, strerror(errno));
        return;
    }
    can_seek = ftruncate(text.descriptor, 0) == 0;
    opened_at = coax__real_now();
    coax__print(&text,
                "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,"
                "\"tid\":%d,\"ts\":0,\"args\":{\"name\":\"",
                process, process);
    coax__print_escaped(&text, program_invocation_short_name);
    coax__print(&text, "\"}}");
    flush();
    pthread_atfork(NULL, NULL, leave_to_parent);
    atexit(finish);
    coax__is_tracing = true;
    __atomic_store_n(&coax__is_observing, true, __ATOMIC_RELAXED);
}

/* A task's name and function lie beyond all its other frames, too far to go on each turn. */
static bool is_too_deep(const char *frame) {
    for (int depth = 0; depth < DEPTH_NAMED_MAX; depth++, frame = coax__next_frame(frame))
        if (coax__is_ending(coax__site_of(frame))) return false;
    return true;
}

/* The task may be gone when its turn ends. */
void coax__begin_slice(struct coax__slice *slice, const coax__strand *task) {
    const char *frame = task->frame;
    while (!coax__is_ending(coax__site_of(frame)) && !coax__is_users(coax__site_of(frame)))
        frame = coax__next_frame(frame);
    slice->site = *coax__site_of(frame);
    slice->task = task;
    bool is_deep = is_too_deep(frame);
    slice->function =
        is_deep ? coax__function_name(&slice->site) : coax__task_function(task->frame);
    const char *name = is_deep ? NULL : coax__task_name(task->frame);
    (void)snprintf(slice->name, sizeof slice->name, "%s", name ? name : slice->function);
    slice->began = coax__real_now();
}

static void print_time(const char *key, int64_t ns) {
    coax__print(&text, ",\"%s\":%zu.%d%d%d", key, (size_t)(ns / 1000), (int)(ns / 100 % 10),
                (int)(ns / 10 % 10), (int)(ns % 10));
}

static void print_string(const char *before, const char *string) {
    coax__print(&text, "%s", before);
    coax__print_escaped(&text, string);
}

void coax__end_slice(const struct coax__slice *slice) {
    int64_t now = coax__real_now();
    if (!coax__is_tracing) return;
    pthread_mutex_lock(&lock);
    if (coax__is_tracing) {
        print_string(",\n{\"ph\":\"X\",\"cat\":\"task\",\"name\":\"", slice->name);
        coax__print(&text, "\",\"pid\":%d,\"tid\":%d", process, coax__this_thread.thread);
        print_time("ts", slice->began - opened_at);
        print_time("dur", now - slice->began);
        coax__print(&text, ",\"args\":{\"task\":\"%p", slice->task);
        print_string("\",\"function\":\"", slice->function);
        print_string("\",\"resumed in\":\"", coax__function_name(&slice->site));
        print_string(" (", slice->site.function->file);
        coax__print(&text, ":%d)\"}}", (int)slice->site.line);
    }
    if (text.size > FLUSH_AT || now - flushed_at > FLUSH_INTERVAL_NS) {
        flush();
        flushed_at = now;
    }
    pthread_mutex_unlock(&lock);
}
