/* One libpq connection. It is in pipeline mode from sending a statement until the last Sync is
 * answered, and otherwise as a user of the native handle expects it. */
#ifndef COAX_POSTGRES_CONNECTION_H
#define COAX_POSTGRES_CONNECTION_H

#include "clients/sql/batch.h"
#include "clients/sql/cache.h"

#include <libpq-fe.h>

struct pg_connection {
    PGconn *libpq;
    int socket; /* a duplicate, since libpq closes its own without warning */
    coax_watch *watch;
    size_t syncs;            /* sent and not yet answered */
    bool was_in_transaction; /* when the first of them was sent */
    uint64_t pipelines;      /* how often there has been a first */
    bool has_much_unsent;
    size_t reads, read_size; /* since the last result; the size is only an estimate */
    struct sql_cache prepared;
    uint64_t last_id; /* of a prepared statement */
};

/* A statement between sending it and reading its reply. */
struct pg_call {
    uint64_t prepared_id;  /* or 0 */
    bool follows_eviction; /* a DEALLOCATE, with a Sync of its own, went first */
    bool is_fresh;         /* it was prepared for this call */
    bool is_preparing;     /* the reply to its Parse is still to come */
    bool is_describing;    /* so is that to its Describe */
    bool is_forbidding;    /* and that to what makes it read-only */
    bool repeats_unnamed;  /* it relies on the Parse of the call before it */
    bool is_outdated;      /* it failed before it began, for having been prepared earlier */
    bool is_sent;
};

/* connect.c */

co_async int coax__pg_connect(void **out, const char *url, coax_sql_error *error);
co_async void coax__pg_close(void *state);

/* wire.c */

/* Waits until the server has sent more, and takes that in. Meanwhile sends what is pending.
 * Returns 0, -ECONNRESET or the error of cancellation, as does the next. */
co_async int coax__pg_read_more(struct pg_connection *connection);

/* The next result, for the caller to clear. Only while a Sync is unanswered. */
co_async int coax__pg_next_result(struct pg_connection *connection, PGresult **out);

/* Comes before a statement is given to libpq; `sync` comes after. Both return 0 or -ECONNRESET. */
int coax__pg_enter_pipeline(struct pg_connection *connection);
int coax__pg_sync(struct pg_connection *connection);

/* Describes the failed result or, with NULL, the loss of the connection. Returns the error. */
int coax__pg_fail(struct pg_connection *connection, const PGresult *result, coax_sql_error *error);

/* Copies libpq's own message, as one line. Returns `code`. */
int coax__pg_fail_with(const char *message, int code, const char *sqlstate, coax_sql_error *error);

bool coax__pg_has_field(const PGresult *failure, int field, const char *text);

bool coax__pg_is_alive(void *state);
bool coax__pg_in_transaction(void *state);

/* values.c */

/* A statement's values as libpq takes them. */
struct pg_values {
    int count;
    const char **data;
    Oid *types;
    int *sizes, *formats;
};

/* 0 if it is left to the server. */
Oid coax__pg_given_type(coax_sql_value value);

/* On success, free values->data afterwards. */
int coax__pg_encode(struct pg_values *values, const struct sql_statement *statement,
                    coax_sql_error *error);

/* Whether the value, read as this type, is stored and compared as it would be without a type. */
bool coax__pg_is_exact(const char *text, Oid type);

int coax__pg_decode(PGresult *result, struct sql_rows *rows);

/* prepared.c */

/* Finds the statement among those prepared or sends what prepares it, and notes that in the call.
 * Gives its name, unless these values must go unprepared. After an error the connection is lost. */
int coax__pg_prepare(struct pg_connection *connection, const struct sql_statement *statement,
                     const struct pg_values *values, struct pg_call *call, const char **name);

/* Takes the reply to the call's Describe. */
void coax__pg_learn_types(struct pg_connection *connection, struct pg_call *call,
                          const PGresult *description);

/* Learns from the failure of a call that used a prepared statement. */
void coax__pg_doubt_prepared(struct pg_connection *connection, struct pg_call *call,
                             const PGresult *failure);

/* For when the server has none any more. */
void coax__pg_forget_prepared(struct pg_connection *connection);

/* execute.c */

co_async int coax__pg_execute(void *state, const struct sql_statement *statement,
                              struct sql_rows *rows, coax_sql_error *error);
co_async int coax__pg_fetch(void *state, struct sql_rows *rows, coax_sql_error *error);
co_async int coax__pg_execute_batch(void *state, struct sql_batch *batch);

/* settle.c */

co_async int coax__pg_settle(void *state, bool keep_transaction);

#endif
