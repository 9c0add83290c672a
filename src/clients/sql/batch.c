#include "clients/sql/batch.h"

#include "clients/sql/pool.h"
#include "clients/sql/rows.h"

#include <stdlib.h>

struct sql_batch *coax__sql_new_batch(struct sql_connection *connection, size_t capacity,
                                      bool *has_failed) {
    struct sql_batch *batch = malloc(sizeof *batch + capacity * sizeof batch->calls[0]);
    if (batch) *batch = (struct sql_batch){.connection = connection, .has_failed = has_failed};
    return batch;
}

void coax__sql_join_batch(struct sql_batch *batch, struct sql_request *request) {
    request->batch = batch;
    request->place = batch->size++;
    batch->calls[request->place].request = request;
    batch->calls[request->place].hash = request->hash;
    batch->waiting++;
    if (!batch->has_failed) batch->connection->pool->batched++;
}

struct sql_request *coax__sql_waiting_at(struct sql_batch *batch, size_t place) {
    struct sql_request *request = batch->calls[place].request;
    return request && coax_has_waiters(&request->caller) ? request : NULL;
}

struct sql_rows *coax__sql_batch_expect(struct sql_batch *batch, size_t place) {
    batch->awaited = place;
    return &batch->connection->rows;
}

const struct sql_statement *coax__sql_batch_statement(struct sql_batch *batch, size_t place) {
    struct sql_request *request = coax__sql_waiting_at(batch, place);
    if (!request || (batch->has_failed && *batch->has_failed)) return NULL;
    request->statement->is_plain = true;
    request->statement->schema_version = batch->connection->pool->schema_version;
    return request->statement;
}

static void remove_call(struct sql_request *request) {
    struct sql_batch *batch = request->batch;
    batch->calls[request->place].request = NULL;
    request->batch = NULL;
    if (!batch->has_failed) batch->connection->pool->batched--;
    if (--batch->waiting || !batch->scope) return;
    /* Replies that nobody wants are worth only so long a wait. */
    int64_t patience = batch->connection->pool->options.connect_timeout_ns;
    coax_set_deadline(batch->scope, coax__later_by(coax_now(), patience));
}

void coax__sql_leave_batch(struct sql_request *request) {
    struct sql_batch *batch = request->batch;
    remove_call(request);
    if (!batch->has_failed) return;
    *batch->has_failed = true;
    if (batch->scope) coax_cancel(batch->scope);
}

static void answer(struct sql_batch *batch, size_t place, int status, const coax_sql_error *error) {
    struct sql_request *request = coax__sql_waiting_at(batch, place);
    coax__sql_deliver(&batch->connection->rows, status, request ? request->result : NULL);
    if (request) {
        if (status < 0) *request->error = *error;
        if (status < 0 && batch->has_failed) *batch->has_failed = true;
        coax_wake_one(&request->caller, status);
        remove_call(request);
    } else if (batch->calls[place].request) {
        coax__sql_leave_batch(batch->calls[place].request);
    }
}

void coax__sql_batch_answer(struct sql_batch *batch, size_t place, int status,
                            const coax_sql_error *error) {
    int64_t now = coax_now();
    if (!batch->has_failed)
        coax__sql_note_duration(&batch->connection->pool->durations, batch->calls[place].hash,
                                now - batch->last_answer);
    batch->last_answer = now;
    answer(batch, place, status, error);
}

co_async int coax__sql_run_batch(struct sql_batch *batch) {
    struct sql_connection *connection = batch->connection;
    int status;
    batch->last_answer = coax_now();
    co_scope {
        batch->scope = co_this_scope;
        status = co_await connection->pool->driver->execute_batch(connection->state, batch);
        batch->scope = NULL;
    }
    return status;
}

void coax__sql_end_batch(struct sql_batch *batch, int status, const coax_sql_error *error) {
    for (size_t i = 0; i < batch->size; i++) answer(batch, i, status, error);
    free(batch);
}
