/* What PostgreSQL has beyond coax/sql.h. Link with -lcoax-postgres.
 *
 *     co_try co_await coax_postgres_listen(session, "orders", &error);
 *     co_try co_for (coax_postgres_notification n, coax_postgres_notifications(session, &error))
 *         puts(n.payload);
 *
 * To notify, run "SELECT pg_notify($1, $2)". Both calls fail with -EINVAL unless they are given a
 * PostgreSQL session from coax_sql_acquire. */
#ifndef COAX_POSTGRES_H
#define COAX_POSTGRES_H

#include <coax/sql.h>

COAX__BEGIN_DECLARATIONS

typedef struct coax_postgres_notification {
    const char *channel, *payload;
    int sender; /* the process id of its server */
} coax_postgres_notification;

/* Subscribes the session to a channel, whose name is any text of up to 63 bytes, until it ends.
 * Returns: 0 once nothing sent later can be missed, or an error.
 * Cancel:  not safe: it may have subscribed. */
co_async int coax_postgres_listen(coax_sql *session, const char *channel, coax_sql_error *error);

/* Gives the session's notifications in order, without end. The loop's body may use the session;
 * other tasks get -EBUSY while it waits.
 * Returns:   an error. After -ECONNRESET, notifications are missed until a new session listens.
 * Ownership: a notification is valid until the next is asked for.
 * Cancel:    safe. */
co_async co_generator coax_postgres_notification coax_postgres_notifications(coax_sql *session,
                                                                             coax_sql_error *error);

COAX__END_DECLARATIONS

#endif
