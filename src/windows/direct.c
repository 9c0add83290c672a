#include "backend/direct.h"

#include "iocp.h"

#include <limits.h>

#define SAME(name)                                                                                 \
    { WSA##name, name }

static const struct {
    unsigned long code;
    int error;
} errors[] = {
    SAME(EACCES),
    SAME(EADDRINUSE),
    SAME(EADDRNOTAVAIL),
    SAME(EAFNOSUPPORT),
    SAME(EALREADY),
    SAME(EBADF),
    SAME(ECONNREFUSED),
    SAME(ECONNRESET),
    SAME(EDESTADDRREQ),
    SAME(EFAULT),
    SAME(EHOSTUNREACH),
    SAME(EINPROGRESS),
    SAME(EINTR),
    SAME(EINVAL),
    SAME(EISCONN),
    SAME(EMFILE),
    SAME(EMSGSIZE),
    SAME(ENETDOWN),
    SAME(ENETUNREACH),
    SAME(ENOBUFS),
    SAME(ENOPROTOOPT),
    SAME(ENOTCONN),
    SAME(ENOTSOCK),
    SAME(EOPNOTSUPP),
    SAME(EPROTONOSUPPORT),
    SAME(EPROTOTYPE),
    SAME(ETIMEDOUT),
    {WSAEWOULDBLOCK, EAGAIN},
    {WSAESHUTDOWN, EPIPE},
    {WSAECONNABORTED, ECONNRESET}, /* a send drew the reset */
    {WSAENETRESET, ETIMEDOUT},     /* keep-alive went unanswered */
    {WSAEHOSTDOWN, EHOSTUNREACH},
    {WSAEPFNOSUPPORT, EAFNOSUPPORT},
    {WSAESOCKTNOSUPPORT, EPROTONOSUPPORT},
    {WSANOTINITIALISED, ENOTSOCK}, /* so there is none */
    {WSA_OPERATION_ABORTED, ECANCELED},
    {WSA_INVALID_HANDLE, EBADF},
    {WSA_INVALID_PARAMETER, EINVAL},
    {WSA_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_NETNAME_DELETED, ECONNRESET},
};

int coax__from_winsock(unsigned long code) {
    if (!code) return 0;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].code == code) return -errors[i].error;
    return -EIO;
}

int coax__int_or_errno(int result) {
    return result < 0 ? coax__from_winsock(WSAGetLastError()) : result;
}

int coax__accept_now(const struct coax__handle *listener) {
    /* It is non-blocking as the listener is. */
    int descriptor = co_try coax__int_or_errno((int)accept(listener->descriptor, NULL, NULL));
    SetHandleInformation(LongToHandle(descriptor), HANDLE_FLAG_INHERIT, 0);
    return descriptor;
}

ptrdiff_t coax__receive_now(const struct coax__handle *stream, void *buffer, size_t capacity) {
    int size = capacity < INT_MAX ? (int)capacity : INT_MAX;
    return coax__int_or_errno(recv(stream->descriptor, buffer, size, 0));
}

ptrdiff_t coax__send_parts_now(const struct coax__handle *stream, const coax_view *parts,
                               size_t count) {
    WSABUF buffers[COAX__PARTS_MAX];
    DWORD used = 0;
    for (size_t room = COAX__SEND_SIZE_MAX; used < count && room; used++) {
        size_t size = parts[used].size < room ? parts[used].size : room;
        buffers[used] = (WSABUF){(ULONG)size, (char *)parts[used].data};
        room -= size;
    }
    DWORD sent;
    co_try coax__int_or_errno(WSASend(stream->descriptor, buffers, used, &sent, 0, NULL, NULL));
    return (ptrdiff_t)sent;
}
