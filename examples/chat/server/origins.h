/* Where connections come from. Limits apply to an origin: an IPv4 address, or the 64-bit prefix of
 * an IPv6 one, since a single host has all of that. */
#ifndef CHAT_ORIGINS_H
#define CHAT_ORIGINS_H

#include "server/server.h"

uint64_t origin_of(const coax_stream *peer);

/* Origins share ORIGIN_GROUPS counters, so that any number of them take no memory. */
size_t origin_group(uint64_t origin);

/* Counts a connection until origin_leave, and returns whether to serve it. The server's last places
 * are kept for origins that have few, so that no one origin can fill it. */
bool origin_enter(const struct connection *connection);
void origin_leave(const struct connection *connection);

#endif
