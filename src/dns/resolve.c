/* What is the same for every way of looking up: which text is a name, and the results' order. */
#define _GNU_SOURCE
#include "dns/lookup.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_" DIGITS

enum { LABEL_MAX = 63, NAME_MAX_SIZE = 253, LOOKUPS_AT_ONCE = 128 };

void coax__add_address(struct coax__addresses *list, const struct sockaddr *address) {
    if (address->sa_family != AF_INET && address->sa_family != AF_INET6) return;
    struct coax__address added = {.size = address->sa_family == AF_INET ? sizeof added.ipv4
                                                                        : sizeof added.ipv6};
    memcpy(&added.local, address, added.size);
    int relatives = 0;
    for (int i = 0; i < list->count; i++) {
        if (memcmp(&list->items[i].local, address, added.size) == 0) return;
        relatives += list->items[i].any.sa_family == address->sa_family;
    }
    if (relatives < COAX__ADDRESSES_MAX / 2) list->items[list->count++] = added;
}

/* Returns the last label, or NULL. Resolvers take "127.1" and "0x7f000001" for IP addresses, which
 * would get past a caller's check of the text. */
static const char *last_label_of_name(const char *name) {
    if (inet_aton(name, &(struct in_addr){.s_addr = 0})) return NULL;
    for (const char *label = name;; label++) {
        size_t size = strspn(label, NAME_CHARACTERS);
        if (!size || size > LABEL_MAX || label + size > name + NAME_MAX_SIZE) return NULL;
        if (!label[size] || strcmp(label + size, ".") == 0)
            return strspn(label, DIGITS) < size ? label : NULL;
        label += size;
        if (*label != '.') return NULL;
    }
}

/* RFC 6761: no server is asked. IPv4 comes first because that is where "localhost" listens. */
static void add_loopback(struct coax__addresses *out) {
    struct coax__address ipv4 = {
        .ipv4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    struct coax__address ipv6 = {.ipv6 = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback}};
    coax__add_address(out, &ipv4.any);
    coax__add_address(out, &ipv6.any);
}

/* RFC 8305: a family that is broken costs one try in two. */
static void alternate_families(struct coax__addresses *list) {
    struct coax__address *end = list->items + list->count;
    for (struct coax__address *place = list->items + 1; place < end; place++) {
        struct coax__address *other = place;
        while (other < end && other->any.sa_family == place[-1].any.sa_family) other++;
        if (other == end) return;
        struct coax__address moved = *other;
        memmove(place + 1, place, (size_t)(other - place) * sizeof *place);
        *place = moved;
    }
}

/* A lookup holds a thread, or about 80 KB and two descriptors. */
static co_async int look_up_in_turn(struct coax__addresses *out, const char *name) {
    static _Thread_local coax_semaphore places = {.permits = LOOKUPS_AT_ONCE};
    co_try co_await coax_semaphore_acquire(&places);
    co_defer coax_semaphore_release(&places);
    return co_await coax__look_up(out, name);
}

co_async int coax__resolve_name(struct coax__addresses *out, const char *address) {
    char name[COAX__NAME_SIZE];
    uint16_t port = htons((uint16_t)co_try coax__split_address(name, sizeof name, address));
    const char *label = last_label_of_name(name);
    if (!label) return -EINVAL;
    out->count = 0;
    if (strcasecmp(label, "localhost") == 0 || strcasecmp(label, "localhost.") == 0)
        add_loopback(out);
    else co_try co_await look_up_in_turn(out, name);
    for (struct coax__address *item = out->items; item < out->items + out->count; item++) {
        if (item->any.sa_family == AF_INET) item->ipv4.sin_port = port;
        else item->ipv6.sin6_port = port;
    }
    alternate_families(out);
    return 0;
}

co_async int coax_resolve(coax_address *out, size_t capacity, const char *address) {
    co_try co_await coax_checkpoint();
    if (!capacity) return -EINVAL;
    struct coax__addresses found = {.count = 1};
    int error = coax__parse_numeric_address(found.items, address);
    if (error == -EINVAL) error = co_await coax__resolve_name(&found, address);
    if (error) return error;
    int count = 0;
    for (; count < found.count && (size_t)count < capacity; count++)
        co_try coax__format_address(&out[count], &found.items[count]);
    return count;
}

static void keep_only_host(char *text) {
    size_t bracket = *text == '[';
    size_t size = (size_t)(strrchr(text, ':') - text) - 2 * bracket;
    memmove(text, text + bracket, size);
    text[size] = '\0';
}

co_async int coax_resolve_host(coax_address *out, size_t capacity, const char *host) {
    char address[COAX__NAME_SIZE + sizeof "[]:0"];
    bool is_bare_ipv6 = *host != '[' && strchr(host, ':');
    if (strlen(host) >= COAX__NAME_SIZE) return -EINVAL;
    /* In capitals, this name is not taken for the start of a socket's path. */
    if (strcmp(host, "unix") == 0) host = "UNIX";
    (void)snprintf(address, sizeof address, is_bare_ipv6 ? "[%s]:0" : "%s:0", host);
    int count = co_try co_await coax_resolve(out, capacity, address);
    for (int i = 0; i < count; i++) keep_only_host(out[i].text);
    return count;
}
