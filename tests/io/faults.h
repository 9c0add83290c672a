/* Makes the nth system call of a thread fail. The functions here take the place of the C library's
 * and liburing's. They pass on six machine words, which serves for every signature. */
#ifndef COAX_TESTS_IO_FAULTS_H
#define COAX_TESTS_IO_FAULTS_H

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

enum fault {
    FAILURE,      /* a lasting error */
    INTERRUPTION, /* EINTR, which must change nothing */
    SHORT_WRITE,  /* likewise */
};

static _Thread_local enum fault fault;
static _Thread_local int calls_until_fault; /* 0: never */
static const char *faulted_call;

static bool strikes(enum fault kind, const char *name) {
    if (kind != fault || !calls_until_fault || --calls_until_fault) return false;
    faulted_call = name;
    return true;
}

static long fail_with(int error) {
    errno = error;
    return -1;
}

typedef long any_call(long a, long b, long c, long d, long e, long f);

#define REPLACE(name, statements)                                                                  \
    any_call replaced_##name __asm__(#name);                                                       \
    long replaced_##name(long a, long b, long c, long d, long e, long f) {                         \
        static any_call *real;                                                                     \
        const char *call = #name;                                                                  \
        if (!real) real = (any_call *)dlsym(RTLD_NEXT, call);                                      \
        statements;                                                                                \
        return real(a, b, c, d, e, f);                                                             \
    }

#define FAIL(error)                                                                                \
    if (strikes(FAILURE, call)) return fail_with(error)
#define INTERRUPT                                                                                  \
    if (strikes(INTERRUPTION, call)) return fail_with(EINTR)
#define SHORTEN(size)                                                                              \
    if ((size) > 1 && strikes(SHORT_WRITE, call)) (size) /= 2

REPLACE(accept4, FAIL(ECONNABORTED); INTERRUPT)
REPLACE(bind, FAIL(EACCES))
REPLACE(connect, FAIL(ENETUNREACH))
REPLACE(epoll_create1, FAIL(EMFILE))
REPLACE(epoll_ctl, if ((int)b != EPOLL_CTL_DEL) FAIL(ENOSPC))
REPLACE(epoll_wait, INTERRUPT)
REPLACE(eventfd, FAIL(EMFILE))
REPLACE(fcntl, FAIL(EMFILE))
REPLACE(fstat, FAIL(ENOMEM))
REPLACE(getpeername, FAIL(ENOBUFS))
REPLACE(getsockname, FAIL(ENOBUFS))
REPLACE(getsockopt, FAIL(ENOBUFS))
REPLACE(listen, FAIL(EADDRINUSE))
REPLACE(pipe2, FAIL(EMFILE))
REPLACE(posix_spawnp, if (strikes(FAILURE, call)) return EAGAIN)
REPLACE(pread64, FAIL(EIO); SHORTEN(c))
REPLACE(read, FAIL(ENOMEM); INTERRUPT)
REPLACE(recv, FAIL(ETIMEDOUT); INTERRUPT)
REPLACE(recvmmsg, FAIL(ENOMEM))
REPLACE(send, FAIL(ENOBUFS); INTERRUPT; SHORTEN(c))
REPLACE(sendfile64, FAIL(EIO); INTERRUPT; SHORTEN(d))
REPLACE(sendmsg, FAIL(ENOBUFS); INTERRUPT)
REPLACE(sendto, FAIL(ENOBUFS))
REPLACE(setsockopt, FAIL(ENOBUFS))
REPLACE(shutdown, FAIL(ENOTCONN))
REPLACE(socket, FAIL(EMFILE))
REPLACE(syscall, if (a == SYS_pidfd_open) FAIL(EMFILE); if (a == SYS_epoll_pwait2) INTERRUPT)
REPLACE(writev, FAIL(ENOSPC); INTERRUPT)

#if __has_include(<liburing.h>)
#include <liburing.h>

/* The ring's requests are system calls too. The kernel fails one that names no descriptor. */
static void spoil_requests(const struct io_uring *ring) {
    for (unsigned i = ring->sq.sqe_head; i != ring->sq.sqe_tail; i++) {
        struct io_uring_sqe *request = &ring->sq.sqes[i & ring->sq.ring_mask];
        bool is_io = request->opcode != IORING_OP_ASYNC_CANCEL;
        if (is_io && strikes(FAILURE, "a request in the ring")) request->fd = -1;
        if (request->opcode == IORING_OP_SEND && request->len > 1 && strikes(SHORT_WRITE, "send"))
            request->len /= 2;
    }
}

#define INTERRUPT_RING                                                                             \
    if (strikes(INTERRUPTION, call)) return -EINTR

REPLACE(io_uring_queue_init_params, if (strikes(FAILURE, call)) return -ENOMEM)
REPLACE(io_uring_register_buf_ring, if (strikes(FAILURE, call)) return -ENOMEM)
REPLACE(io_uring_submit_and_get_events, INTERRUPT_RING; spoil_requests((struct io_uring *)a))
REPLACE(io_uring_enter, INTERRUPT_RING)
REPLACE(io_uring_enter2, INTERRUPT_RING)
#endif

#endif
