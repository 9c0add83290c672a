#define _GNU_SOURCE
#include "io/system.h"

#include "io/stream/stream.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define BACKLOG_RETRY_NS (5 * COAX_MILLISECOND)

/* The kernel takes a killed process's io_uring apart in the background, and until then its sockets
 * stay bound. A server that restarts at once has to outwait that, so an address in use is tried
 * again, but only this soon after the program first listens. Later, nothing holds up a loop. */
#define RESTART_NS COAX_SECOND
enum { BIND_PAUSE_NS = 2000000 };

int coax__new_socket(int family, int type) {
    return coax__int_or_errno(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void coax__close_now(int descriptor) { close(descriptor); }

int coax__make_non_blocking(int descriptor) {
    int flags = co_try coax__int_or_errno(fcntl(descriptor, F_GETFL));
    return coax__int_or_errno(fcntl(descriptor, F_SETFL, flags | O_NONBLOCK));
}

int coax__set_idle_time(int descriptor, int seconds) {
    return coax__set_socket_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
}

int coax__is_tcp(int descriptor) {
    return co_try coax__socket_option(descriptor, SO_PROTOCOL) == IPPROTO_TCP;
}

int coax__is_write_only(int descriptor) {
    return (co_try coax__int_or_errno(fcntl(descriptor, F_GETFL)) & O_ACCMODE) == O_WRONLY;
}

/* A socket's file outlives a server that crashed. */
bool coax__remove_abandoned_file(const struct coax__address *address) {
    struct stat status;
    if (lstat(address->local.sun_path, &status) < 0 || !S_ISSOCK(status.st_mode)) return false;
    /* A live stream socket turns a datagram socket down for its type, and sees no connection. */
    int probe = coax__open_socket(address, SOCK_DGRAM);
    if (probe < 0) return false;
    int error = coax__int_or_errno(connect(probe, &address->any, address->size));
    close(probe);
    return error == -ECONNREFUSED && unlink(address->local.sun_path) == 0;
}

/* By the real clock, which the pauses go by. */
static bool is_starting(void) {
    static int64_t first_ns; /* atomic */
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = time.tv_sec * COAX_SECOND + time.tv_nsec, first = 0;
    return __atomic_compare_exchange_n(&first_ns, &first, now, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED) ||
           now - first < RESTART_NS;
}

int coax__bind_listener(int descriptor, const struct coax__address *address) {
    co_try coax__set_socket_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    for (;;) {
        bool may_wait = is_starting();
        int error = coax__int_or_errno(bind(descriptor, &address->any, address->size));
        if (error != -EADDRINUSE) return error;
        if (coax__names_a_file(address) && coax__remove_abandoned_file(address)) continue;
        if (!may_wait) return error;
        nanosleep(&(struct timespec){.tv_nsec = BIND_PAUSE_NS}, NULL);
    }
}

static bool is_connected(int descriptor) {
    struct coax__address peer = COAX__ADDRESS_TO_FILL;
    return getpeername(descriptor, &peer.any, &peer.size) == 0;
}

static co_async int finish_connecting(int descriptor) {
    coax_watch *watch;
    co_try coax_watch_open(&watch, descriptor);
    co_defer coax_watch_close(watch);
    int result = co_await coax_watch_wait(watch, COAX_WRITABLE);
    /* The peer may have the connection already, so success wins over cancellation. */
    if (result < 0) return is_connected(descriptor) ? 0 : result;
    return -co_try coax__socket_option(descriptor, SO_ERROR);
}

static co_async int connect_socket(int descriptor, const struct coax__address *address) {
    for (;;) {
        int error = coax__int_or_errno(connect(descriptor, &address->any, address->size));
        if (error == -EINPROGRESS) return co_await finish_connecting(descriptor);
        if (error != -EAGAIN || address->any.sa_family != AF_UNIX) return error;
        /* A Unix socket's backlog is full, and no event will say when it has room. */
        co_try co_await coax_sleep(BACKLOG_RETRY_NS);
    }
}

co_async int coax__connect_to(coax_stream **out, const struct coax__address *address) {
    int descriptor = co_try coax__open_socket(address, SOCK_STREAM);
    int error = co_await connect_socket(descriptor, address);
    if (error) close(descriptor);
    else *out = coax__new_stream(descriptor, coax__kind_of(address));
    return error;
}

void coax__discard_bytes(char *bytes, size_t size) {
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t skipped = -(uintptr_t)bytes % page_size;
    if (size > skipped) madvise(bytes + skipped, (size - skipped) & -page_size, MADV_DONTNEED);
}
