/* A loop that has slept for a while with no timer and nothing outside to wait for declares a
 * standstill, and from then on looks at the other threads now and then. There is a deadlock if two
 * looks find every loop asleep in the same standstill with an empty inbox: then there was a moment
 * at which nothing ran and no wake was on its way. */
#define _GNU_SOURCE
#include "debug/waits.h"
#include "debug/watched.h"
#include "platform/clock.h"
#include "platform/threads.h"
#include "runtime/scheduler.h"

#include <coax/clock.h>
#include <coax/debug.h>

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak dladdr /* before glibc 2.34 it is in libdl, which TSan brings */

enum { TASKS_GLANCED_AT = 8, FIRST_PAUSE_NS = 50000000, PAUSE_MAX_NS = 1600000000 };
enum { TEXT_SIZE = 192, ARGUMENTS = 6 };

struct look {
    uint64_t standstills; /* their sum, which any new one changes */
    size_t loops;
    bool all_stand_still;
};

static struct look look_at_loops(void) {
    struct look look = {.all_stand_still = true};
    for (struct coax__watched *other = coax__begin_reading_loops(); other; other = other->next) {
        const struct coax__loop *loop = other->loop;
        if (!__atomic_load_n(&loop->has_roots, __ATOMIC_RELAXED) && !other->standstill) continue;
        bool sleeps =
            other == &coax__this_thread || __atomic_load_n(&loop->cx.asleep, __ATOMIC_SEQ_CST);
        bool is_quiet = sleeps && !__atomic_load_n(&loop->cx.inbox, __ATOMIC_SEQ_CST);
        uint64_t standstill = other->standstill;
        look.all_stand_still &= is_quiet && standstill;
        look.standstills += standstill;
        look.loops++;
    }
    coax__end_reading_loops();
    return look;
}

static bool stands_still(int thread) {
    bool found = false;
    for (struct coax__watched *other = coax__begin_reading_loops(); other; other = other->next)
        found |= other->thread == thread && other->standstill;
    coax__end_reading_loops();
    return found;
}

/* The start of a file in the thread's folder under /proc, or "". */
static char *read_about(DIR *threads, int thread, const char *name, char text[TEXT_SIZE]) {
    (void)snprintf(text, TEXT_SIZE, "%d/%s", thread, name);
    int file = openat(dirfd(threads), text, O_RDONLY | O_CLOEXEC);
    ptrdiff_t size = file < 0 ? 0 : read(file, text, TEXT_SIZE - 1);
    if (file >= 0) close(file);
    text[size < 0 ? 0 : size] = '\0';
    return text;
}

struct system_call {
    unsigned long number, arguments[ARGUMENTS], stack, address;
};

/* The one in which the thread is blocked; all zeros if it is running. */
static struct system_call system_call_of(DIR *threads, int thread) {
    char text[TEXT_SIZE];
    char *next = read_about(threads, thread, "syscall", text);
    struct system_call call = {.number = strtoul(next, &next, 0)};
    for (size_t i = 0; i < ARGUMENTS; i++) call.arguments[i] = strtoul(next, &next, 0);
    call.stack = strtoul(next, &next, 0);
    call.address = strtoul(next, &next, 0);
    return call;
}

/* io_uring's workers are listed as threads of the process. */
static bool is_the_kernels(DIR *threads, int thread) {
    char name[TEXT_SIZE];
    return strncmp(read_about(threads, thread, "comm", name), "iou-", strlen("iou-")) == 0;
}

/* pthread_join waits, with no time limit, on a shared futex that holds the other's number. */
static bool joins_a_standstill(const struct system_call *call) {
    enum { ADDRESS, OPERATION, VALUE, TIME_LIMIT };
    return call->number == SYS_futex && !(call->arguments[OPERATION] & FUTEX_PRIVATE_FLAG) &&
           !call->arguments[TIME_LIMIT] && stands_still((int)call->arguments[VALUE]);
}

/* TSan's background thread has no name. It is known by napping in TSan's own code, where the
 * program's threads would be in the C library. */
static bool is_tsans_nap(const struct system_call *call) {
    Dl_info caller;
    Dl_info tsan;
    return coax__tsan_acquire && call->number == SYS_nanosleep &&
           dladdr((void *)call->address, &caller) &&
           dladdr((void *)(uintptr_t)coax__tsan_acquire, &tsan) &&
           caller.dli_fbase == tsan.dli_fbase;
}

/* Only one is excused as TSan's, since the thread that calls exit naps there too. */
static bool is_plain(DIR *threads, int thread, int *tsan_naps) {
    if (stands_still(thread) || coax__is_own_thread(thread) || is_the_kernels(threads, thread))
        return false;
    struct system_call call = system_call_of(threads, thread);
    return is_tsans_nap(&call) ? ++*tsan_naps > 1 : !joins_a_standstill(&call);
}

static bool has_plain_threads(void) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return true;
    int tsan_naps = 0;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(threads));) {
        int thread = (int)strtol(entry->d_name, NULL, 10);
        found = thread && is_plain(threads, thread, &tsan_naps);
    }
    closedir(threads);
    return found;
}

/* A program may well sleep for ever, and leave the rest to a handler of one of these. */
static bool handles_signals(void) {
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGTERM, SIGALRM,
                                  SIGUSR1, SIGUSR2, SIGCHLD, SIGIO};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return true;
    }
    return false;
}

/* Whatever the tasks wait for, a plain thread may yet cancel them. */
static bool is_deadlocked(void) {
    struct look first = look_at_loops();
    if (!first.all_stand_still || has_plain_threads()) return false;
    struct look second = look_at_loops();
    return second.all_stand_still && second.standstills == first.standstills &&
           second.loops == first.loops;
}

static void report_deadlock(void) {
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_reported)) return;
    coax__log("coax: deadlock: every task waits, and nothing can wake one");
    coax_print_tasks();
    exit(EXIT_FAILURE);
}

/* Returns whether nothing came of it. */
static bool sleep_for(struct coax__loop *loop, int64_t ns) {
    int64_t end = coax_now() + ns;
    do {
        coax__sleep(loop, end);
        if (loop->ready.head || coax__has_messages(loop) ||
            coax__next_expiry(&loop->timers) != COAX_NEVER)
            return false;
    } while (!coax__is_virtual_time() && coax_now() < end);
    return true;
}

void coax__sleep_unless_deadlocked(struct coax__loop *loop) {
    static _Atomic uint64_t standstills;
    struct coax__watched *self = &coax__this_thread;
    /* The glance spares a busy server a timer in the kernel for each sleep. */
    if (!coax__has_outside_hope(loop, TASKS_GLANCED_AT)) {
        if (!sleep_for(loop, FIRST_PAUSE_NS)) return;
        bool sleeps_for_ever = coax__has_timers(&loop->timers);
        if (!coax__has_outside_hope(loop, SIZE_MAX) && !(sleeps_for_ever && handles_signals())) {
            self->standstill = ++standstills;
            int64_t pause = FIRST_PAUSE_NS;
            do {
                if (is_deadlocked()) report_deadlock();
                if (pause < PAUSE_MAX_NS) pause += pause / 2;
            } while (sleep_for(loop, pause));
            self->standstill = 0;
            return;
        }
    }
    coax__sleep(loop, COAX_NEVER);
}
