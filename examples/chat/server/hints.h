/* Telling every loop of every server that the log has grown. A hint carries nothing else, and the
 * journals also look by themselves. While Redis is away, messages come later but none is lost. */
#ifndef CHAT_HINTS_H
#define CHAT_HINTS_H

#include "server/server.h"

/* Reports what is wrong with a Redis. Returns an error only if waiting would not mend it. */
co_async int hints_check(const char *url);

void hints_spread(struct worker *worker);

/* Carries hints to and from Redis, until it is cancelled. */
co_async int hints_run(struct worker *worker);

#endif
