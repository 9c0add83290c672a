/* The tables, and their version. */
#ifndef CHAT_STORE_SCHEMA_H
#define CHAT_STORE_SCHEMA_H

#include <coax/sql.h>

enum { SCHEMA_VERSION = 1 };

/* A pool needs one connection to write and one to read. */
enum { POOL_SIZE_MIN = 2, POOL_SIZE_USUAL = 10 };

/* Opens a pool that reports each of its failures, and brings the schema up to this version. Any
 * number of servers may do so at once. A current schema needs only the rights to read and write.
 * Returns: 0; or an error, which has been reported, with *out set to NULL. */
co_async int store_open(coax_sql **out, const char *url, size_t connections_max);

#endif
