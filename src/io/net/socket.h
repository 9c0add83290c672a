/* Sockets, and their addresses to and from text. Functions return 0, a descriptor or an error. */
#ifndef COAX_IO_SOCKET_H
#define COAX_IO_SOCKET_H

#include "backend/direct.h"
#include "platform/socket_headers.h"

struct coax__address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    };
    socklen_t size;
};

#define COAX__ADDRESS_TO_FILL ((struct coax__address){.size = sizeof(struct sockaddr_un)})

/* address.c */

/* Takes only digits. Returns the number, or -EINVAL. */
int coax__parse_number(const char *text, int max);

/* Copies the host of "host:port". Returns the port, or -EINVAL. */
int coax__split_address(char *host, size_t capacity, const char *text);

/* Neither looks up a name, but the second knows "localhost". */
int coax__parse_numeric_address(struct coax__address *out, const char *text);
int coax__parse_address(struct coax__address *out, const char *text);
int coax__format_address(coax_address *out, const struct coax__address *address);

/* socket.c */

/* Non-blocking, and with coax's default options. It starts this thread's I/O too. */
int coax__open_socket(const struct coax__address *address, int type);

int coax__set_socket_option(int descriptor, int level, int name, int value);

/* Returns the value of an option at SOL_SOCKET, or an error. */
int coax__socket_option(int descriptor, int name);

/* Gives a stream socket from elsewhere the same options. Returns COAX__TCP, COAX__UNIX or an
 * error. */
int coax__adopt_socket(int descriptor);

int coax__own_address(int descriptor, struct coax__address *out);
int coax__own_address_text(int descriptor, coax_address *out);

static inline bool coax__names_a_file(const struct coax__address *address) {
    return address->any.sa_family == AF_UNIX && address->local.sun_path[0];
}

static inline enum coax__kind coax__kind_of(const struct coax__address *address) {
    return address->any.sa_family == AF_UNIX ? COAX__UNIX : COAX__TCP;
}

#endif
