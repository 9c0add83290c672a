/* When every connection of a pool is busy, one that comes free takes several waiting reads. */
#ifndef COAX_SQL_SHARING_H
#define COAX_SQL_SHARING_H

#include "clients/sql/pool.h"

/* Takes the connection, the head of the queue and others behind it, if they can go together. */
bool coax__sql_share(struct sql_connection *connection);

uint32_t coax__sql_hash(const char *text);
void coax__sql_note_round_trip(struct sql_pool *pool, int64_t duration);
void coax__sql_note_duration(struct sql_pool *pool, uint32_t hash, int64_t duration);

#endif
