/* Having each thread print its own tasks. A message asks the loop, which answers between two tasks.
 * A timer that is set at the same moment interrupts a thread that has not got round to it. So this
 * needs no thread of its own, and everything that asks is safe in a signal handler. */
#define _GNU_SOURCE
#include "debug/crash/crash.h"
#include "debug/tree.h"
#include "debug/watched.h"
#include "platform/clock.h"

#include <coax/clock.h>
#include <coax/debug.h>

#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

enum {
    PATIENCE_MS = 200,
    WAIT_MS_MAX = 3000,
    INTERRUPT = SIGURG,
    BUFFER_SIZE = 4096,
    CALLS_MAX = 32,
    NAME_SIZE = 128
};

/* One thread prints at a time, which keeps its lines together and lets these be static. */
static atomic_int printer;
static char buffer[BUFFER_SIZE];
static struct coax__text text = {STDERR_FILENO, buffer, sizeof buffer, 0};
static struct coax__tree tree;
static sigjmp_buf escape;
static struct sigaction earlier_on_fault;

/* Returns false if this thread has interrupted its own printing. */
static bool begin_printing(void) {
    for (int none = 0; !atomic_compare_exchange_strong(&printer, &none, gettid()); none = 0) {
        if (none == gettid()) return false;
        poll(NULL, 0, 1);
    }
    tree.records = NULL;
    return true;
}

static void end_printing(void) {
    coax__free_tree(&tree);
    coax__flush_text(&text);
    printer = 0;
}

static void print_thread(void) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    coax__print(&text, "thread %d (%s)", (int)gettid(), name);
}

static bool print_call(void *data, struct coax__place place) {
    int *calls_left = data;
    const char *symbol = place.function ? place.function : "?";
    const char *suffix = strstr(symbol, "__coax_resume");
    if (suffix && suffix[strlen("__coax_resume")] != 'd') return true; /* the rest is saved */
    if (strncmp(symbol, "coax__main", strlen("coax__main")) == 0) symbol += strlen("coax__");
    if (strncmp(symbol, "coax__", strlen("coax__")) == 0) return false;
    char name[NAME_SIZE] = "";
    memcpy(name, symbol, strnlen(symbol, sizeof name - 1));
    char *generated = strstr(name, "__coax_");
    if (generated) *generated = '\0';
    if (place.line) coax__print(&text, "  in %s (%s:%d)\n", name, place.file, (int)place.line);
    else coax__print(&text, "  in %s (%s)\n", name, place.file);
    return !--*calls_left;
}

/* Those before the interrupted call are the handler's own. */
static _Unwind_Reason_Code print_calls_at(struct _Unwind_Context *context, void *data) {
    int *calls_left = data;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (was_interrupted && !*calls_left) *calls_left = CALLS_MAX;
    bool is_last = *calls_left && coax__visit_places(address - !was_interrupted, print_call, data);
    return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* The calls on the native stack, and then what the task had saved when it was resumed. */
static void print_running(const struct coax__loop *loop) {
    const coax__context *cx = &loop->cx;
    const coax__strand *task = coax__running_task(cx);
    if (!task || task != cx->strand)
        coax__print(&text, "a child that has not suspended yet%s", task ? ", of " : "");
    if (task) coax__print_label(&text, task->frame);
    coax__print(&text, "\n");
    coax__flush_text(&text);
    _Unwind_Backtrace(print_calls_at, &(int){0});
    if (!task || !cx->scope) return;
    coax__print(&text, "  since it was resumed\n");
    coax__print_ancestry(&text, task, cx->scope, task->frame);
}

static void report_overdue(const struct coax__loop *loop) {
    coax__print(&text, "coax: watchdog: the loop of ");
    print_thread();
    coax__print(&text, " has been held for ");
    coax__print_duration(&text, coax__real_now() - coax__this_thread.step_blamed);
    coax__print(&text, " by ");
    print_running(loop);
}

static void report_stuck(const struct coax__loop *loop) {
    coax__print(&text, "coax: ");
    print_thread();
    if (loop->cx.scope) {
        coax__print(&text, " is stuck in a computation or a blocking call, in ");
        print_running(loop);
    } else {
        coax__print(&text, " is not running its loop\n");
    }
    coax__print(&text, "coax: its tasks:\n");
    coax__print_tree(&tree, &text, loop);
}

static void on_fault(int number) {
    if (printer == gettid()) siglongjmp(escape, 1);
    sigaction(number, &earlier_on_fault, NULL); /* another thread's, which now happens again */
}

/* The thread may have been interrupted halfway through changing a list. */
static void print_guarded(void (*report)(const struct coax__loop *loop)) {
    if (!begin_printing()) return;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, &earlier_on_fault);
    if (sigsetjmp(escape, true)) coax__print(&text, "\n  (caught while changing; ask again)\n");
    else report(coax__this_thread.loop);
    sigaction(SIGSEGV, &earlier_on_fault, NULL);
    end_printing();
}

static void on_interrupt(int number) {
    (void)number;
    struct coax__watched *self = &coax__this_thread;
    int saved_errno = errno;
    if (self->loop && atomic_exchange(&self->is_overdue, false) &&
        self->step_began == self->step_blamed && self->loop->cx.scope)
        print_guarded(report_overdue);
    if (self->loop && self->is_asked && printer != self->thread) {
        print_guarded(report_stuck);
        self->is_asked = false;
    }
    errno = saved_errno;
}

static int handle(int number, void (*handler)(int number)) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) < 0) return -errno;
    if (action.sa_handler == handler) return 0;
    /* A shell starts background jobs with SIGQUIT ignored, and those are the ones to look into. */
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return -EBUSY;
    action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
    return sigaction(number, &action, NULL) < 0 ? -errno : 0;
}

bool coax__prepare_interrupts(void) { return handle(INTERRUPT, on_interrupt) == 0; }

void coax__interrupt(const struct coax__watched *watched) {
    tgkill(getpid(), watched->thread, INTERRUPT);
}

/* By system call, since the C library's timers may allocate. */
static void set_timer(struct coax__watched *watched, int ms) {
    int timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = INTERRUPT};
    event._sigev_un._tid = watched->thread;
    if (ms && !watched->timer && syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
        watched->timer = timer + 1;
    struct itimerspec when = {.it_value.tv_nsec = ms * COAX_MILLISECOND};
    if (watched->timer) syscall(SYS_timer_settime, watched->timer - 1, 0, &when, NULL);
}

void coax__end_surveys(void) {
    int timer = atomic_exchange(&coax__this_thread.timer, 0);
    if (timer) syscall(SYS_timer_delete, timer - 1);
}

static bool is_empty(struct coax__visitor *visitor, const coax_scope *scope) {
    (void)visitor;
    bool is_workers = !scope->parent && scope->started == 0;
    return !scope->children || is_workers;
}

static void print_own_tasks(const struct coax__loop *loop) {
    if (coax__visit_tasks(loop, &(struct coax__visitor){.scope = is_empty})) return;
    if (!begin_printing()) return;
    coax__print(&text, "coax: tasks of ");
    print_thread();
    coax__print(&text, ":\n");
    coax__print_tree(&tree, &text, loop);
    end_printing();
}

static void answer(struct coax__message *request) {
    struct coax__watched *self = COAX__CONTAINER(request, struct coax__watched, request);
    self->request_is_under_way = false;
    if (!self->is_asked) return;
    set_timer(self, 0);
    print_own_tasks(self->loop);
    self->is_asked = false;
}

static void ask_all_but(const struct coax__watched *excused) {
    bool can_interrupt = coax__prepare_interrupts();
    for (struct coax__watched *other = coax__begin_reading_loops(); other; other = other->next) {
        if (other == excused || !__atomic_load_n(&other->loop->has_roots, __ATOMIC_RELAXED))
            continue;
        if (atomic_exchange(&other->is_asked, true)) continue;
        if (can_interrupt) set_timer(other, PATIENCE_MS);
        if (atomic_exchange(&other->request_is_under_way, true)) continue;
        other->request.deliver = answer;
        coax__send(other->loop, &other->request);
    }
    coax__end_reading_loops();
}

/* Returns the number of a thread that has yet to answer, or 0. */
static int silent_thread(void) {
    int thread = 0;
    for (struct coax__watched *other = coax__begin_reading_loops(); other; other = other->next)
        if (other->is_asked && other != &coax__this_thread) thread = other->thread;
    coax__end_reading_loops();
    return thread;
}

void coax_print_tasks(void) {
    int saved_errno = errno;
    if (coax__this_thread.loop) print_own_tasks(coax__this_thread.loop);
    ask_all_but(&coax__this_thread);
    for (int ms = 0; silent_thread() && (ms < WAIT_MS_MAX || printer); ms++) poll(NULL, 0, 1);
    if (silent_thread()) coax__log("coax: thread %d is stuck and does not answer", silent_thread());
    errno = saved_errno;
}

static void on_request(int number) {
    (void)number;
    int saved_errno = errno;
    ask_all_but(NULL);
    errno = saved_errno;
}

int coax_print_tasks_on(int signal) { return handle(signal, on_request); }
