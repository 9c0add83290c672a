/* coax_set_option. */
#include "io/stream/stream.h"
#include "io/system.h"

#include <limits.h>

static int set_kernel_option(const coax_stream *s, int level, int name, int64_t value) {
    if (value > INT_MAX) return -EINVAL;
    return coax__set_socket_option(s->handle.descriptor, level, name, (int)value);
}

static int set_keep_alive(const coax_stream *s, int64_t idle_ns) {
    int64_t seconds = idle_ns / COAX_SECOND + (idle_ns % COAX_SECOND != 0);
    if (seconds > INT_MAX) return -EINVAL;
    if (seconds) co_try coax__set_idle_time(s->handle.descriptor, (int)seconds);
    return set_kernel_option(s, SOL_SOCKET, SO_KEEPALIVE, seconds != 0);
}

/* No buffer can be larger, and sums of such sizes cannot overflow. */
static size_t to_size(int64_t value) {
    return (uint64_t)value < SIZE_MAX / 4 ? (size_t)value : SIZE_MAX / 4;
}

int coax_set_option(coax_stream *s, coax_option option, int64_t value) {
    coax__check_loop(&s->handle);
    if (value < 0) return -EINVAL;
    switch (option) {
    case COAX_READ_LIMIT: coax__lasting_extra(s)->options.read_limit = to_size(value); return 0;
    case COAX_SEND_LIMIT: coax__lasting_extra(s)->options.send_limit = to_size(value); return 0;
    case COAX_DROP_WHEN_FULL: coax__lasting_extra(s)->options.drops_when_full = value; return 0;
    case COAX_CLOSE_TIMEOUT: coax__lasting_extra(s)->options.close_timeout_ns = value; return 0;
    case COAX_NO_DELAY: return set_kernel_option(s, IPPROTO_TCP, TCP_NODELAY, value);
    case COAX_KEEP_ALIVE: return set_keep_alive(s, value);
    case COAX_KERNEL_SEND_BUFFER: return set_kernel_option(s, SOL_SOCKET, SO_SNDBUF, value);
    case COAX_KERNEL_RECEIVE_BUFFER: return set_kernel_option(s, SOL_SOCKET, SO_RCVBUF, value);
    }
    return -EINVAL;
}
