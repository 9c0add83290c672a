/* When every connection of a pool is busy, one that comes free takes several waiting reads. */
#ifndef COAX_SQL_SHARING_H
#define COAX_SQL_SHARING_H

#include "clients/sql/pool.h"

/* Takes the connection, the head of the queue and others behind it, if they can go together. */
bool coax__sql_share(struct sql_connection *connection);

#endif
