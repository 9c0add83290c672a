/* Addresses as text, in the forms that coax/net.h lists. */
#define _GNU_SOURCE
#include "io/net/socket.h"

#include <stdio.h>
#include <string.h>

#define UNIX_PREFIX "unix:"
#define LOCALHOST_PREFIX "localhost:"

enum { PATH_OFFSET = offsetof(struct sockaddr_un, sun_path) };

int coax__parse_number(const char *text, int max) {
    int64_t number = 0;
    do {
        if (*text < '0' || *text > '9') return -EINVAL;
        number = number * 10 + (*text - '0');
        if (number > max) return -EINVAL;
    } while (*++text);
    return (int)number;
}

static int parse_unix(struct coax__address *out, const char *path) {
    size_t size = strlen(path);
    if (!size) return -EINVAL;
    if (size >= sizeof out->local.sun_path) return -ENAMETOOLONG;
    out->local.sun_family = AF_UNIX;
    memcpy(out->local.sun_path, path, size + 1);
    if (*path == '@') out->local.sun_path[0] = '\0';
    out->size = (socklen_t)(PATH_OFFSET + size);
    return 0;
}

static int parse_ipv6(struct coax__address *out, char *host, uint16_t port) {
    out->ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    out->size = sizeof out->ipv6;
    char *zone = strchr(host, '%');
    if (zone) {
        *zone++ = '\0';
        int index = coax__parse_number(zone, INT32_MAX);
        out->ipv6.sin6_scope_id = index < 0 ? if_nametoindex(zone) : (uint32_t)index;
        if (!out->ipv6.sin6_scope_id) return -ENODEV;
    }
    return inet_pton(AF_INET6, host, &out->ipv6.sin6_addr) == 1 ? 0 : -EINVAL;
}

static int parse_ipv4(struct coax__address *out, const char *host, uint16_t port) {
    out->ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    out->size = sizeof out->ipv4;
    return inet_pton(AF_INET, host, &out->ipv4.sin_addr) == 1 ? 0 : -EINVAL;
}

int coax__split_address(char *host, size_t capacity, const char *text) {
    const char *colon = strrchr(text, ':');
    size_t size = colon ? (size_t)(colon - text) : 0;
    if (!size || size >= capacity) return -EINVAL;
    memcpy(host, text, size);
    host[size] = '\0';
    return coax__parse_number(colon + 1, UINT16_MAX);
}

int coax__parse_numeric_address(struct coax__address *out, const char *text) {
    *out = (struct coax__address){.size = 0};
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return parse_unix(out, text + strlen(UNIX_PREFIX));

    char host[INET6_ADDRSTRLEN + IF_NAMESIZE + sizeof "[%]"];
    uint16_t port = (uint16_t)co_try coax__split_address(host, sizeof host, text);
    size_t last = strlen(host) - 1;
    if (host[0] != '[' || host[last] != ']') return parse_ipv4(out, host, port);
    host[last] = '\0';
    return parse_ipv6(out, host + 1, port);
}

int coax__parse_address(struct coax__address *out, const char *text) {
    if (strncasecmp(text, LOCALHOST_PREFIX, strlen(LOCALHOST_PREFIX)) != 0)
        return coax__parse_numeric_address(out, text);
    int port = co_try coax__parse_number(text + strlen(LOCALHOST_PREFIX), UINT16_MAX);
    return parse_ipv4(out, "127.0.0.1", (uint16_t)port);
}

static void format_unix(coax_address *out, const struct coax__address *address) {
    const char *path = address->local.sun_path;
    int size = (int)address->size - PATH_OFFSET;
    if (size > (int)sizeof address->local.sun_path) size = sizeof address->local.sun_path;
    bool is_abstract = size > 0 && !*path;
    (void)snprintf(out->text, sizeof out->text, UNIX_PREFIX "%s%.*s", is_abstract ? "@" : "",
                   size - is_abstract, path + is_abstract);
}

/* Each datagram's sender comes through here, for which snprintf is too slow. */
static char *put_number(char *to, unsigned number, char after) {
    char *end = to + 1;
    for (unsigned rest = number; rest >= 10; rest /= 10) end++;
    for (char *digit = end; digit > to; number /= 10) *--digit = (char)('0' + number % 10);
    *end = after;
    return end + 1;
}

static void format_ipv4(coax_address *out, const void *host, uint16_t port) {
    const unsigned char *bytes = host;
    char *to = out->text;
    for (int i = 0; i < 4; i++) to = put_number(to, bytes[i], i < 3 ? '.' : ':');
    put_number(to, ntohs(port), '\0');
}

static void format_ipv6(coax_address *out, const struct sockaddr_in6 *address) {
    const unsigned char *bytes = address->sin6_addr.s6_addr;
    if (IN6_IS_ADDR_V4MAPPED(&address->sin6_addr)) {
        format_ipv4(out, bytes + sizeof(struct in6_addr) - sizeof(struct in_addr),
                    address->sin6_port);
        return;
    }
    char *to = out->text;
    *to++ = '[';
    to += strlen(inet_ntop(AF_INET6, bytes, to, INET6_ADDRSTRLEN));
    *to++ = address->sin6_scope_id ? '%' : ']';
    if (address->sin6_scope_id) to = put_number(to, address->sin6_scope_id, ']');
    *to++ = ':';
    put_number(to, ntohs(address->sin6_port), '\0');
}

int coax__format_address(coax_address *out, const struct coax__address *address) {
    switch (address->any.sa_family) {
    case AF_UNIX: format_unix(out, address); return 0;
    case AF_INET: format_ipv4(out, &address->ipv4.sin_addr, address->ipv4.sin_port); return 0;
    case AF_INET6: format_ipv6(out, &address->ipv6); return 0;
    default: return -EAFNOSUPPORT;
    }
}
