/* Stealing goes on when membarrier is refused, from the start or later, as under a seccomp filter.
 */
#include "check.h"

#include <coax.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void refuse_membarrier(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    CHECK_EQ(0, prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter)) exit(77);
}

static _Thread_local int is_spawner;
static atomic_int stolen;

static co_async long fib(int n) {
    if (!is_spawner && !stolen) stolen = 1;
    if (n < 2) return n;
    long a;
    long b;
    co_parallel {
        a = co_spawn fib(n - 1);
        b = co_await fib(n - 2);
    }
    return a + b;
}

static co_async void until_some_are_stolen(void) {
    for (int round = 0; round < 5; round++) {
        stolen = 0;
        for (int64_t end = coax_now() + 60 * COAX_SECOND; !stolen;) {
            CHECK_EQ(6765, co_await fib(20));
            CHECK(coax_now() < end);
        }
    }
}

int main(void) {
    pid_t child = fork();
    is_spawner = 1;
    CHECK_EQ(0, coax_set_workers(4));
    if (child) CHECK_EQ(0, coax_run(co_task(until_some_are_stolen())));
    refuse_membarrier();
    CHECK_EQ(0, coax_run(co_task(until_some_are_stolen())));
    int status = 0;
    CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
}
