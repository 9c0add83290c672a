/* Pipelining: calls of different tasks that go down one connection together. sharing.c makes
 * batches of a pool's reads, and turns.c of a transaction's reads and writes. */
#ifndef COAX_SQL_BATCH_H
#define COAX_SQL_BATCH_H

#include "clients/sql/driver.h"

enum { SQL_BATCH_MAX = 256 };

struct sql_connection;
struct sql_request;

/* A driver may read its size. */
struct sql_batch {
    struct sql_connection *connection;
    bool *has_failed;  /* of its transaction, or NULL */
    coax_scope *scope; /* once it runs */
    int64_t last_answer;
    size_t size, waiting;
    size_t awaited; /* the place whose reply comes next */
    struct {
        struct sql_request *request; /* NULL once answered or cancelled */
        uint32_t hash;
    } calls[];
};

/* For a driver's execute_batch. It keeps each statement's failure to that call, gathers its rows
 * and answers it, and never asks the server to cancel one. It returns 0, or an error that leaves
 * the connection as it would after `execute`. */

/* Says whose reply comes next. Returns where to gather its rows. */
struct sql_rows *coax__sql_batch_expect(struct sql_batch *batch, size_t place);

/* Returns NULL if the call is not to be sent. Valid until the next await. */
const struct sql_statement *coax__sql_batch_statement(struct sql_batch *batch, size_t place);

/* Gives the call its rows or its error, if it still waits. */
void coax__sql_batch_answer(struct sql_batch *batch, size_t place, int status,
                            const coax_sql_error *error);

/* For those who make one. */

/* NULL if there is no memory. Any call that fails or is cancelled sets *has_failed, if that is
 * given, and no more are sent after that. */
struct sql_batch *coax__sql_new_batch(struct sql_connection *connection, size_t capacity,
                                      bool *has_failed);

void coax__sql_join_batch(struct sql_batch *batch, struct sql_request *request);

/* The call at this place, if it still waits. */
struct sql_request *coax__sql_waiting_at(struct sql_batch *batch, size_t place);

/* The call's reply will be dropped. */
void coax__sql_leave_batch(struct sql_request *request);

/* Returns the driver's result. */
co_async int coax__sql_run_batch(struct sql_batch *batch);

/* Fails the calls that have no answer, and frees the batch. */
void coax__sql_end_batch(struct sql_batch *batch, int status, const coax_sql_error *error);

#endif
