/* Getting rid of an unfinished statement. A cancel request names only the server process, and hits
 * whatever that runs when it arrives. So a connection for which one was sent gets another user only
 * if that one request is known to be spent: delivered, and answered by the statement's
 * cancellation. A session keeps it in any case: the server drops a request that finds it idle, so
 * only a proxy can make one late. */
#include "clients/postgres/connection.h"

#include <errno.h>

/* Most statements end sooner than a cancel request could reach them. */
#define GRACE (25 * COAX_MILLISECOND)
/* The server ignores a request that comes before the statement has started. */
#define REPEAT_AFTER (500 * COAX_MILLISECOND)

/* PQcancel blocks, on a frozen server for good, so it has a task of its own that nobody waits out.
 */
static co_async void deliver_cancel(PGcancel *request, coax_waker waker) {
    int is_delivered;
    co_offload {
        char ignored[256];
        is_delivered = PQcancel(request, ignored, sizeof ignored);
    }
    PQfreeCancel(request);
    coax_wake(waker, is_delivered ? 0 : -ECONNRESET);
}

static int start_cancel(void *libpq, coax_waker waker) {
    PGcancel *request = PQgetCancel(libpq);
    if (!request) return -ECONNRESET;
    coax_detach(co_task(deliver_cancel(request, waker)));
    return COAX_PENDING;
}

static void stop_waiting(void *libpq, coax_waker waker, int error) {
    (void)libpq;
    coax_wake(waker, error);
}

struct ending {
    bool has_failed, was_cancelled;
};

static co_async int drain(struct pg_connection *connection, struct ending *ending) {
    while (connection->syncs) {
        PGresult *result;
        co_try co_await coax_checkpoint();
        co_try co_await coax__pg_next_result(connection, &result);
        co_defer PQclear(result);
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH)
            return -ECONNRESET;
        ending->has_failed |= status == PGRES_FATAL_ERROR;
        ending->was_cancelled |= coax__pg_has_field(result, PG_DIAG_SQLSTATE, "57014");
    }
    return 0;
}

/* Running out of this time is no error. */
static co_async int drain_for(struct pg_connection *connection, int64_t ns, struct ending *ending) {
    int status;
    co_timeout (ns) {
        status = co_await drain(connection, ending);
    } else {
        if (status == -ETIMEDOUT) status = 0;
    }
    return status;
}

co_async int coax__pg_settle(void *state, bool keep_transaction) {
    struct pg_connection *connection = state;
    struct ending ending = {0};
    if (keep_transaction) {
        co_try co_await drain(connection, &ending);
        /* Or else a COMMIT would roll back and report success. */
        return ending.has_failed ? -COAX_ESQL : 0;
    }
    co_try co_await drain_for(connection, GRACE, &ending);
    int requests = 0;
    for (; connection->syncs; requests++) {
        co_try co_await coax_await(start_cancel, stop_waiting, connection->libpq);
        co_try co_await drain_for(connection, REPEAT_AFTER, &ending);
    }
    return requests == 0 || (requests == 1 && ending.was_cancelled) ? 0 : SQL_STOP_MAY_LINGER;
}
