/* The handler. It only adds a trace: the process then dies of the same signal, at the same place.
 */
#define _GNU_SOURCE
#include "debug/crash/crash.h"
#include "debug/watched.h"

#include <coax/crash.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

enum { REPORT_SECONDS_MAX = 20 }; /* the crash may have left a lock taken */

static const struct {
    int number;
    const char *name;
} signals[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
               {SIGILL, "SIGILL"},   {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}};

static int fatal_signal; /* atomic; the thread that sets it reports */
static _Thread_local bool is_reporting;
static sigjmp_buf next_step;

static void give_up(int number) {
    (void)number;
    (void)signal(fatal_signal, SIG_DFL);
    (void)raise(fatal_signal);
}

static void print_heading(int number, const siginfo_t *info) {
    size_t i = 0;
    while (signals[i].number != number) i++;
    if (info->si_code > 0 && (number == SIGSEGV || number == SIGBUS))
        coax__print_crash_line("coax: %s at address 0x%zx", signals[i].name, (size_t)info->si_addr);
    else coax__print_crash_line("coax: %s", signals[i].name);
}

/* After a call through a bad pointer there is no code to unwind, but the caller is on the stack. */
static void return_from_bad_call(const siginfo_t *info, mcontext_t *machine) {
#ifdef __x86_64__
    greg_t *registers = machine->gregs;
    if (info->si_signo != SIGSEGV || registers[REG_RIP] != (greg_t)info->si_addr) return;
    registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1; /* NOLINT(performance-no-int-to-ptr) */
    registers[REG_RSP] += (greg_t)sizeof(void *);
#else
    (void)info, (void)machine;
#endif
}

/* Memory may be corrupt, so a step that faults only ends that step. */
static void report(const siginfo_t *info, ucontext_t *context) {
    static struct coax__snapshot snapshot;
    const mcontext_t machine = context->uc_mcontext;
    if (!sigsetjmp(next_step, 1)) {
        return_from_bad_call(info, &context->uc_mcontext);
        coax__take_snapshot(&snapshot);
    }
    context->uc_mcontext = machine;
    if (!sigsetjmp(next_step, 1)) coax__rescue_timeline();
    if (!sigsetjmp(next_step, 1)) coax__print_chain(&snapshot);
    if (!sigsetjmp(next_step, 1)) coax__finish_places();
}

static void on_crash(int number, siginfo_t *info, void *context) {
    if (is_reporting) siglongjmp(next_step, 1);
    int none = 0;
    if (!__atomic_compare_exchange_n(&fatal_signal, &none, number, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        for (;;) pause();
    is_reporting = true;
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGALRM, give_up);
    alarm(REPORT_SECONDS_MAX);
    print_heading(number, info);
    report(info, context);

    (void)signal(number, SIG_DFL);
    if (info->si_code > 0 && number != SIGTRAP) return; /* the instruction faults again */
    sigset_t until_return;
    sigemptyset(&until_return);
    sigaddset(&until_return, number);
    pthread_sigmask(SIG_BLOCK, &until_return, NULL);
    (void)raise(number);
}

void coax_trace_crashes(void) {
    struct sigaction ours = {.sa_sigaction = on_crash,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction theirs;
        if (sigaction(signals[i].number, NULL, &theirs) == 0 && theirs.sa_handler == SIG_DFL)
            sigaction(signals[i].number, &ours, NULL);
    }
    __atomic_store_n(&coax__on_new_loop, coax__guard_thread, __ATOMIC_RELAXED);
    coax__guard_thread();
}
