/* The IOCP back end.
 *
 * 1. An operation that has started gives exactly one packet, also if it succeeded at once or was
 *    cancelled. Only that packet ends it, so what CancelIoEx returns does not matter.
 * 2. A receive asks for no bytes, and its packet says that a direct read is worth trying. So an
 * idle stream holds no buffer, and cancelling loses nothing.
 * 3. A socket joins a port for good, so it does that at its first operation. Until then it may go
 *    to another loop. */
#include "iocp.h"

#include "doorbell.h"
#include "io/driver.h"
#include "io/system.h"

#include <mswsock.h>

enum {
    PACKETS_MAX = 128,
    ADDRESS_ROOM = sizeof(struct sockaddr_in6) + 16, /* as AcceptEx demands */
};

/* handle->state */
enum {
    RECEIVING = 1 << 0,
    SENDING = 1 << 1,
    ACCEPTING = 1 << 2,
    CONNECTING = 1 << 3,
    IN_FLIGHT = RECEIVING | SENDING | ACCEPTING | CONNECTING,
    ON_PORT = 1 << 4,
};

struct operation {
    coax__link in_flight;
    OVERLAPPED overlapped;
    struct coax__handle *handle;
    int kind; /* one of IN_FLIGHT */
    int accepted;
    int *connect_result;
    char addresses[]; /* only of an accept */
};

struct iocp {
    struct coax__backend backend;
    HANDLE port;
    coax__link operations;
    bool is_closing; /* nobody is told of anything any more */
};

static struct iocp *iocp_of(struct coax__backend *backend) { return (struct iocp *)backend; }

static size_t size_of(int kind) {
    return sizeof(struct operation) + (kind == ACCEPTING ? 2 * ADDRESS_ROOM : 0);
}

static int begin(struct iocp *self, struct operation **out, struct coax__handle *handle, int kind) {
    if (!(handle->state & ON_PORT) &&
        !CreateIoCompletionPort(LongToHandle(handle->descriptor), self->port, 0, 0))
        return coax__from_winsock(GetLastError());
    handle->state |= ON_PORT | kind;
    *out = coax__take_block(size_of(kind));
    **out = (struct operation){.handle = handle, .kind = kind};
    coax__list_append(&self->operations, &(*out)->in_flight);
    return 0;
}

static void end(struct operation *operation) {
    operation->handle->state &= ~operation->kind;
    coax__list_remove(&operation->in_flight);
    coax__give_block(operation, size_of(operation->kind));
}

/* Follows the call that starts an operation. Returns 0 if a packet will come. */
static int confirm(struct operation *operation, bool has_succeeded) {
    int code = has_succeeded ? 0 : WSAGetLastError();
    if (!code || code == WSA_IO_PENDING) return 0;
    end(operation);
    return coax__from_winsock(code);
}

static ptrdiff_t receive(struct coax__backend *backend, struct coax__handle *stream, void *buffer,
                         size_t capacity) {
    if (stream->state & RECEIVING) return -EAGAIN;
    ptrdiff_t result = coax__receive_now(stream, buffer, capacity);
    if (result != -EAGAIN) return result;
    struct operation *operation;
    co_try begin(iocp_of(backend), &operation, stream, RECEIVING);
    WSABUF nothing = {0, ""};
    DWORD flags = 0;
    co_try confirm(operation, WSARecv(stream->descriptor, &nothing, 1, NULL, &flags,
                                      &operation->overlapped, NULL) == 0);
    return -EAGAIN;
}

static int start_send(struct coax__backend *backend, struct coax__handle *stream, coax_view bytes) {
    struct operation *operation;
    co_try begin(iocp_of(backend), &operation, stream, SENDING);
    WSABUF buffer = {bytes.size < COAX__SEND_SIZE_MAX ? (ULONG)bytes.size : COAX__SEND_SIZE_MAX,
                     (char *)bytes.data};
    return confirm(operation, WSASend(stream->descriptor, &buffer, 1, NULL, 0,
                                      &operation->overlapped, NULL) == 0);
}

/* Each socket's provider has its own. */
static int find_extension(int descriptor, GUID id, void *function) {
    DWORD size;
    return coax__int_or_errno(WSAIoctl(descriptor, SIO_GET_EXTENSION_FUNCTION_POINTER, &id,
                                       sizeof id, function, sizeof(FARPROC), &size, NULL, NULL));
}

static int accept_into(struct iocp *self, struct coax__handle *listener, int descriptor) {
    LPFN_ACCEPTEX accept_ex;
    co_try find_extension(listener->descriptor, (GUID)WSAID_ACCEPTEX, &accept_ex);
    struct operation *operation;
    co_try begin(self, &operation, listener, ACCEPTING);
    operation->accepted = descriptor;
    DWORD received;
    return confirm(operation,
                   accept_ex(listener->descriptor, descriptor, operation->addresses, 0,
                             ADDRESS_ROOM, ADDRESS_ROOM, &received, &operation->overlapped));
}

/* A backlog is taken directly, which needs no turn of the loop for each connection. */
static int accept_one(struct coax__backend *backend, struct coax__handle *listener,
                      bool may_run_ahead) {
    (void)may_run_ahead;
    if (listener->state & ACCEPTING) return -EAGAIN;
    int result = coax__accept_now(listener);
    if (result != -EAGAIN) return result;
    struct coax__address own;
    co_try coax__own_address(listener->descriptor, &own);
    int descriptor = co_try coax__new_socket(own.any.sa_family, SOCK_STREAM);
    int error = accept_into(iocp_of(backend), listener, descriptor);
    if (error) closesocket(descriptor);
    return error ? error : -EAGAIN;
}

int coax__start_connecting(struct coax__backend *backend, struct coax__handle *stream,
                           const struct coax__address *address, int *result) {
    /* ConnectEx takes only a bound socket. */
    struct sockaddr_in6 anywhere = {.sin6_family = address->any.sa_family};
    co_try coax__int_or_errno(
        bind(stream->descriptor, (struct sockaddr *)&anywhere, address->size));
    LPFN_CONNECTEX connect_ex;
    co_try find_extension(stream->descriptor, (GUID)WSAID_CONNECTEX, &connect_ex);
    struct operation *operation;
    co_try begin(iocp_of(backend), &operation, stream, CONNECTING);
    operation->connect_result = result;
    return confirm(operation, connect_ex(stream->descriptor, &address->any, address->size, NULL, 0,
                                         NULL, &operation->overlapped));
}

/* Returns the number of bytes, or an error. */
static ptrdiff_t result_of(struct operation *operation) {
    DWORD size;
    DWORD flags;
    if (WSAGetOverlappedResult(operation->handle->descriptor, &operation->overlapped, &size, FALSE,
                               &flags))
        return (ptrdiff_t)size;
    return coax__from_winsock(WSAGetLastError());
}

/* Without its context, a socket has no addresses, no inherited options and no shutdown. */
static int update_context(SOCKET descriptor, int name, const SOCKET *listener) {
    return coax__int_or_errno(setsockopt(descriptor, SOL_SOCKET, name, (const char *)listener,
                                         listener ? sizeof *listener : 0));
}

static void finish_accept(struct coax__handle *listener, int descriptor, int error) {
    if (!error)
        error =
            update_context(descriptor, SO_UPDATE_ACCEPT_CONTEXT, &(SOCKET){listener->descriptor});
    if (error) closesocket(descriptor);
    coax__on_accepted(listener, error ? error : descriptor);
}

/* A cancellation can overtake the news of a connection that the peer has already. */
static int finish_connect(const struct coax__handle *stream, int error) {
    if (error && error != -ECANCELED) return error;
    int unconnected = update_context(stream->descriptor, SO_UPDATE_CONNECT_CONTEXT, NULL);
    if (!error) return unconnected;
    struct coax__address peer = COAX__ADDRESS_TO_FILL;
    return unconnected || getpeername(stream->descriptor, &peer.any, &peer.size) ? error : 0;
}

static void deliver(struct iocp *self, struct operation *operation) {
    struct operation ended = *operation;
    struct coax__handle *handle = ended.handle;
    ptrdiff_t result = result_of(operation);
    int error = result < 0 ? (int)result : 0;
    end(operation);
    if (self->is_closing) {
        if (ended.kind == ACCEPTING) closesocket(ended.accepted);
    } else if (ended.kind == RECEIVING) {
        /* The system may report a lost connection only once. */
        if (error && error != -ECANCELED) coax__on_received(handle, NULL, error);
        else coax_wake_all(&handle->waiters, 0);
    } else if (ended.kind == SENDING) {
        /* How much of a cancelled send has gone is not known, so nothing may follow it. */
        coax__on_sent(handle, error == -ECANCELED ? -ECONNABORTED : result);
    } else if (ended.kind == ACCEPTING) {
        finish_accept(handle, ended.accepted, error);
    } else {
        *ended.connect_result = finish_connect(handle, error);
        coax_wake_all(&handle->waiters, 0);
    }
}

static void wait_for_packets(struct coax__backend *backend, int64_t timeout_ns) {
    struct iocp *self = iocp_of(backend);
    OVERLAPPED_ENTRY packets[PACKETS_MAX];
    ULONG count;
    if (!GetQueuedCompletionStatusEx(self->port, packets, PACKETS_MAX, &count,
                                     coax__to_milliseconds(timeout_ns), FALSE)) {
        if (GetLastError() == WAIT_TIMEOUT) return;
        coax__log("coax: GetQueuedCompletionStatusEx failed with error %lu", GetLastError());
        coax__abort();
    }
    for (ULONG i = 0; i < count; i++)
        if (packets[i].lpOverlapped)
            deliver(self, CONTAINING_RECORD(packets[i].lpOverlapped, struct operation, overlapped));
}

/* A send that ends in time may start another, so each round cancels anew. */
static void detach(struct coax__backend *backend, struct coax__handle *handle) {
    while (handle->state & IN_FLIGHT) {
        CancelIoEx(LongToHandle(handle->descriptor), NULL);
        wait_for_packets(backend, COAX_NEVER); /* rule 1 */
    }
}

static void move(struct coax__backend *backend, struct coax__handle *from,
                 struct coax__handle *to) {
    to->state = from->state;
    from->state = 0;
    if (!(to->state & IN_FLIGHT)) return;
    coax__link *all = &iocp_of(backend)->operations;
    for (coax__link *link = all->next; link != all; link = link->next)
        if (((struct operation *)link)->handle == from) ((struct operation *)link)->handle = to;
}

static void close_iocp(struct coax__backend *backend) {
    struct iocp *self = iocp_of(backend);
    self->is_closing = true;
    while (coax__has_entries(&self->operations))
        detach(backend, ((struct operation *)self->operations.next)->handle);
    coax__release(self, sizeof *self);
}

int coax__open_backend(struct coax__backend **out, struct coax__doorbell *doorbell) {
    struct iocp *self = coax__allocate(sizeof *self, _Alignof(struct iocp));
    *self = (struct iocp){
        .backend = {.name = "iocp",
                    .receive = receive,
                    .start_send = start_send,
                    .accept = accept_one,
                    .detach = detach,
                    .move = move,
                    .wait = wait_for_packets,
                    .close = close_iocp},
        .port = coax__port_of(doorbell),
    };
    coax__list_init(&self->operations);
    *out = &self->backend;
    return 0;
}
