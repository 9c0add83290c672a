/* Pipelining: when every connection is busy, one that comes free takes several waiting queries. */
#ifndef COAX_SQL_BATCH_H
#define COAX_SQL_BATCH_H

#include "clients/sql/driver.h"

enum { SQL_BATCH_MAX = 256 };

/* For a driver's execute_batch. It runs each statement as its own transaction, gathers its rows and
 * answers it, and never asks the server to cancel one. It returns 0, or an error after which the
 * connection is closed and the calls without an answer fail with -ECONNRESET. */

size_t coax__sql_batch_size(const struct sql_batch *batch);

/* Says whose reply comes next. Returns where to gather its rows. */
struct sql_rows *coax__sql_batch_expect(struct sql_batch *batch, size_t place);

/* Returns NULL if the call has its answer or has left the batch. Valid until the next await. */
const struct sql_statement *coax__sql_batch_statement(struct sql_batch *batch, size_t place);

/* Gives the call its rows or its error, if it still waits. */
void coax__sql_batch_answer(struct sql_batch *batch, size_t place, int status,
                            const coax_sql_error *error);

/* For the pool. */

struct sql_connection;
struct sql_pool;
struct sql_request;

/* Takes the connection, the head of the queue and others behind it, if they can go together. */
bool coax__sql_start_batch(struct sql_connection *connection);

/* The call's reply will be dropped. */
void coax__sql_leave_batch(struct sql_request *request);

uint32_t coax__sql_hash(const char *text);
void coax__sql_note_round_trip(struct sql_pool *pool, int64_t duration);
void coax__sql_note_duration(struct sql_pool *pool, uint32_t hash, int64_t duration);

#endif
