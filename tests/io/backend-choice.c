/* Choosing a back end where a container's filter forbids some system calls. */
#include "support.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static unsigned refusal;

static void forbid(unsigned call) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | refusal),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK_EQ(0, prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0) exit(77);
}

static co_async void exchange(void) {
    struct pair pair = co_await open_pair(TCP);
    co_await say(pair.near, "hello");
    co_await hear(pair.far, "hello");
    co_await check_loop_is_idle();
    co_await close_pair(pair);
}

/* Returns what coax_listen wrote to standard error. */
static const char *listen_and_expect(int error) {
    static char said[256];
    int file = pattern_file(0);
    int earlier = dup(STDERR_FILENO);
    coax_listener *listener;
    dup2(file, STDERR_FILENO);
    int result = coax_listen(&listener, "127.0.0.1:0");
    dup2(earlier, STDERR_FILENO);
    coax_listener_close(listener);
    CHECK_EQ(error, result);
    CHECK(pread(file, said, sizeof said - 1, 0) >= 0);
    return said;
}

static void named_one_is_used(void) {
    need_backend();
    const char *name = getenv("COAX_BACKEND");
    if (name) CHECK_TEXT(name, coax_backend());
}

static void epoll_takes_over_quietly(void) {
    unsetenv("COAX_BACKEND");
    forbid(SYS_io_uring_setup);
    forbid(SYS_epoll_pwait2);
    CHECK_TEXT("", listen_and_expect(0));
    CHECK_TEXT("epoll", coax_backend());
    RUN(exchange());
}

static void named_one_says_why_it_cannot_start(void) {
    const char *name = getenv("COAX_BACKEND");
    if (!name) CHECK_EQ(0, setenv("COAX_BACKEND", name = "epoll", 1));
    forbid(strcmp(name, "io_uring") == 0 ? SYS_io_uring_setup : SYS_epoll_create1);
#ifdef SYS_epoll_create /* which libuv tries next */
    forbid(SYS_epoll_create);
#endif
    const char *said = listen_and_expect(-(int)refusal);
    CHECK(strstr(said, name) && strstr(said, strerror((int)refusal)));
}

static void unknown_name_is_an_error(void) {
    CHECK_EQ(0, setenv("COAX_BACKEND", "carrier-pigeon", 1));
    CHECK(strstr(listen_and_expect(-ENOTSUP), "carrier-pigeon"));
}

int main(void) {
    CHECK_EQ(0, in_child(named_one_is_used));
    CHECK_EQ(0, in_child(unknown_name_is_an_error));
    for (int i = 0; i < 2; i++) {
        refusal = i ? ENOSYS : EPERM;
        CHECK_EQ(0, in_child(epoll_takes_over_quietly));
        CHECK_EQ(0, in_child(named_one_says_why_it_cannot_start));
    }
}
