/* What a coax_sql is. Sessions and transactions nest, and only the innermost uses the connection.
 */
#ifndef COAX_SQL_HANDLE_H
#define COAX_SQL_HANDLE_H

#include "clients/sql/pool.h"

struct coax_sql {
    enum { SQL_POOL, SQL_SESSION, SQL_TRANSACTION } kind;
    struct sql_pool *pool;
    struct sql_connection *connection; /* NULL for a pool, and once a transaction is over */
    coax_sql *outer;                   /* the session or transaction that it was begun in */
    unsigned depth;                    /* of transactions: above 1 it is a savepoint */
    bool is_turn_taken;
    TAILQ_HEAD(, sql_request) queue; /* for the turn */
    const char *busy_with;           /* what has the connection for more than a turn, or NULL */
    bool has_failed;
};

/* Every public call begins with `start`, which empties the caller's error or, if that is NULL, a
 * spare one, and returns it. It ends with `finish`, which describes an error that nothing else has,
 * and sees that somebody hears of it. The pool may be NULL. */
coax_sql_error *coax__sql_start(coax_sql_error *error, coax_sql_error *spare);
int coax__sql_finish(const struct sql_pool *pool, coax_sql_error *error,
                     const coax_sql_error *spare, int status);

enum { SQL_HAS_TURN = 1 };

/* Waits for the turn of a session or transaction. Returns SQL_HAS_TURN; or, without the turn, a
 * cancellation or the result that a batch has given the request's statement. */
co_async int coax__sql_await_turn(coax_sql *db, struct sql_request *request);

/* In its turn, comes before a statement. */
co_async int coax__sql_ready_connection(coax_sql *db, coax_sql_error *error);

/* Both of those. Returns 0 with the turn, or an error without. */
co_async int coax__sql_take_turn(coax_sql *db, coax_sql_error *error);

/* Takes the status of the turn's statement, and returns it. */
int coax__sql_end_turn(coax_sql *db, int status);

/* Dooms db, if it is a transaction and the status an error. Returns the status. */
int coax__sql_note_failure(coax_sql *db, int status);

/* Takes a connection from the pool for a new session, which is unchanged as yet. */
co_async int coax__sql_lease(struct sql_pool *pool, coax_sql **out, coax_sql_error *error);

/* coax_sql_close of a session or transaction. */
co_async void coax__sql_end(coax_sql *db);

#endif
