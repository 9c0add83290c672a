/* Faults of the Redis client, from 5300 to 5399. */
#ifndef COAX_ERRORS_REDIS_H
#define COAX_ERRORS_REDIS_H

#define COAX__REDIS_ERRORS(X) X(COAX_EREDIS, 5300, "Redis reported an error")

#endif
