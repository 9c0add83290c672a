/* The C library's signals, which for Ctrl+C come on a thread that has no loop. */
#include "io/support.h"

static DWORD WINAPI interrupt_soon(void *unused) {
    (void)unused;
    Sleep(10);
    return raise(SIGINT);
}

static co_async void from_another_thread(void) {
    int number = 0;
    co_scope {
        number = co_spawn coax_wait_signal(SIGINT);
        CloseHandle(CreateThread(NULL, 0, interrupt_soon, NULL, 0, NULL));
    }
    CHECK_EQ(SIGINT, number);
}

static co_async void every_set_gets_each_once(void) {
    coax_signals *sets[2];
    CHECK_EQ(-EINVAL, coax_signals_open(sets, (int[]){SIGBREAK, SIGSEGV}, 2));
    signal(SIGBREAK, SIG_IGN);
    for (int i = 0; i < 2; i++) CHECK_EQ(0, coax_signals_open(&sets[i], (int[]){SIGBREAK}, 1));
    for (int i = 0; i < 3; i++) raise(SIGBREAK);
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(SIGBREAK, co_await coax_signals_wait(sets[i]));
        int result = 0;
        co_scope {
            result = co_spawn coax_signals_wait(sets[i]);
            co_await settle();
            coax_signals_close(sets[i]);
        }
        CHECK_EQ(-EBADF, result);
    }
    CHECK(signal(SIGBREAK, SIG_DFL) == SIG_IGN);
}

int main(void) {
    RUN(from_another_thread());
    RUN(every_set_gets_each_once());
}
