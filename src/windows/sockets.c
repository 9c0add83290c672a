/* io/system.h on Winsock. There are no Unix sockets, and every stream is a TCP socket. */
#include "io/system.h"

#include "io/stream/stream.h"
#include "iocp.h"

#include <limits.h>
#include <mstcpip.h>

/* If this fails, so does every later call. */
static void start_winsock(void) { WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}); }

void coax__start_winsock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_winsock);
}

int coax__new_socket(int family, int type) {
    if (family == AF_UNIX) return -EAFNOSUPPORT;
    coax__start_winsock();
    int descriptor = co_try coax__int_or_errno((int)WSASocketW(
        family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
    int error = coax__make_non_blocking(descriptor);
    if (error) closesocket(descriptor);
    return error ? error : descriptor;
}

void coax__close_now(int descriptor) { closesocket(descriptor); }

int coax__make_non_blocking(int descriptor) {
    return coax__int_or_errno(ioctlsocket(descriptor, FIONBIO, &(u_long){1}));
}

int coax__set_idle_time(int descriptor, int seconds) {
    enum { MILLISECONDS = 1000, PROBE_INTERVAL = 1000 /* the system's default */ };
    if (seconds > INT_MAX / MILLISECONDS) return -EINVAL;
    struct tcp_keepalive times = {TRUE, seconds * MILLISECONDS, PROBE_INTERVAL};
    return coax__int_or_errno(WSAIoctl(descriptor, SIO_KEEPALIVE_VALS, &times, sizeof times, NULL,
                                       0, &(DWORD){0}, NULL, NULL));
}

int coax__is_tcp(int descriptor) {
    WSAPROTOCOL_INFOW info;
    co_try coax__int_or_errno(
        getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL_INFOW, (char *)&info, &(int){sizeof info}));
    return info.iProtocol == IPPROTO_TCP ? 1 : -EAFNOSUPPORT;
}

int coax__is_write_only(int descriptor) {
    (void)descriptor;
    return 0;
}

/* SO_REUSEADDR is not needed here, and would take the port from a live listener. */
int coax__bind_listener(int descriptor, const struct coax__address *address) {
    return coax__int_or_errno(bind(descriptor, &address->any, address->size));
}

bool coax__remove_abandoned_file(const struct coax__address *address) {
    (void)address;
    return false;
}

/* Elsewhere the address that stands for any can be connected to, and means this host. */
static struct coax__address loopback_if_any(struct coax__address address) {
    if (address.any.sa_family == AF_INET && address.ipv4.sin_addr.s_addr == INADDR_ANY)
        address.ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&address.ipv6.sin6_addr))
        address.ipv6.sin6_addr = in6addr_loopback;
    return address;
}

static co_async int connect_stream(struct coax__handle *stream,
                                   const struct coax__address *address) {
    int result = -EINPROGRESS;
    struct coax__address peer = loopback_if_any(*address);
    co_try coax__start_connecting(coax__this_backend(), stream, &peer, &result);
    int cancellation = co_await coax_wait(&stream->waiters, NULL);
    coax__detach(stream);
    return result && cancellation ? cancellation : result;
}

co_async int coax__connect_to(coax_stream **out, const struct coax__address *address) {
    coax_stream *s = coax__new_stream(co_try coax__open_socket(address, SOCK_STREAM), COAX__TCP);
    int error = co_await connect_stream(&s->handle, address);
    if (error) {
        coax__close_descriptor(&s->handle);
        coax__leave_stream(s);
    } else {
        *out = s;
    }
    return error;
}

int coax_adopt(coax_stream **out, int descriptor) {
    *out = NULL;
    co_try coax__start_io();
    int kind = co_try coax__adopt_socket(descriptor);
    co_try coax__make_non_blocking(descriptor);
    *out = coax__new_stream(descriptor, kind);
    return 0;
}

void coax__discard_bytes(char *bytes, size_t size) {
    enum { PAGE_SIZE = 4096 };
    size_t skipped = -(uintptr_t)bytes % PAGE_SIZE;
    if (size >= skipped + PAGE_SIZE)
        VirtualAlloc(bytes + skipped, (size - skipped) / PAGE_SIZE * PAGE_SIZE, MEM_RESET,
                     PAGE_READWRITE);
}
