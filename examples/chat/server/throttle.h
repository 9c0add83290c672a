/* The limits on failed logins, which all servers share. Failures count against their origin, and
 * against the name from that origin. They never count against the name alone, or anybody could lock
 * its owner out. */
#ifndef CHAT_THROTTLE_H
#define CHAT_THROTTLE_H

#include "server/request.h"

/* Refuses the request if there have been too many. */
co_async int throttle_check(struct request *request, const char *name);

co_async int throttle_count_failure(struct request *request, const char *name);

#endif
