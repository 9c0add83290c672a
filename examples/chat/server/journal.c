#include "server/journal.h"

#include "server/batch.h"
#include "server/hints.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define POLL_PERIOD (250 * COAX_MILLISECOND)
#define RETRY_PAUSE (50 * COAX_MILLISECOND)
#define PATIENCE (10 * COAX_SECOND)

/* MySQL's default limit on a statement is 4 MiB in some versions. */
enum { BATCH_SIZE_MAX = 1024 * 1024 };

void journal_wake(struct worker *worker) { coax_event_set(&worker->journal.wake); }

static co_async int submit(struct write *write) {
    struct worker *worker = write->connection->worker;
    if (worker->journal.is_closed) return -ESHUTDOWN;
    STAILQ_INSERT_TAIL(&worker->journal.queue, write, in_queue);
    journal_wake(worker);
    co_shield { co_await coax_event_wait(&write->done); }
    return write->result;
}

/* For an entry that was left out because its key is in the log. */
static co_async int judge_repeat(coax_sql *db, const struct entry *entry) {
    coax_sql_result found;
    co_try co_await store_read_keyed(db, &found, entry->sender, entry->key);
    co_defer coax_sql_result_free(&found);
    if (!found.count) return -COAX_ESQL; /* MySQL leaves out whatever it objects to */
    struct entry stored = entry_at(&found, 0);
    bool is_same = stored.kind == entry->kind && strcmp(stored.target, entry->target) == 0 &&
                   stored.body.size == entry->body.size &&
                   memcmp(stored.body.data, entry->body.data, entry->body.size) == 0;
    return is_same ? ACCEPTED : KEY_IS_TAKEN;
}

co_async int journal_append(struct connection *connection, struct entry entry) {
    /* With a key on every entry, a commit whose outcome is unknown can simply be made again. No
     * client's key has a tab in it. */
    struct worker *worker = connection->worker;
    char key[sizeof "\t0123456789abcdef.0123456789abcdef"];
    if (!entry.key) {
        snprintf(key, sizeof key, "\t%" PRIx64 ".%08" PRIx64,
                 (uint64_t)worker->server->id + worker->loop->index, worker->journal.keys_made++);
        entry.key = key;
    }
    entry.sender = connection->name;
    int result = co_await submit(&(struct write){.connection = connection, .entry = &entry});
    return result == ACCEPTED && !entry.seq ? co_await judge_repeat(worker->db, &entry) : result;
}

co_async int journal_ack(struct connection *connection, int64_t seq) {
    return co_await submit(&(struct write){.connection = connection, .ack = seq});
}

co_async int journal_sync(struct connection *connection) {
    return co_await submit(&(struct write){.connection = connection});
}

static struct write *take_write(struct worker *worker) {
    struct write *write = STAILQ_FIRST(&worker->journal.queue);
    if (write) STAILQ_REMOVE_HEAD(&worker->journal.queue, in_queue);
    return write;
}

static void finish(struct write *write, int error) {
    if (error) write->result = error;
    coax_event_set(&write->done);
}

static bool may_pass(int error) {
    return error == -ECONNRESET || error == -ENOTCONN || error == -COAX_ESQL_RETRY;
}

static co_async int try_once(struct batch batch) {
    struct worker *worker = batch.worker;
    if (!worker->journal.writer)
        co_try co_await store_take_writer(worker->db, &worker->journal.writer);
    int error = co_await batch_commit(batch);
    if (error) co_await store_give_writer_back(worker->db, &worker->journal.writer);
    return error;
}

/* Rides out a restart of the database. */
static co_async int keep_trying(struct batch batch) {
    int error;
    co_timeout (PATIENCE) {
        while (may_pass(error = co_await try_once(batch)))
            if (co_await coax_sleep(RETRY_PAUSE) < 0) break;
    }
    return error;
}

/* Halves a batch that the database refuses, until the write that it objects to fails alone. */
static co_async int commit(struct batch batch) {
    int error = co_await keep_trying(batch);
    if (error == -COAX_ESQL && batch.count > 1) {
        size_t half = batch.count / 2;
        co_await commit((struct batch){batch.worker, batch.writes, half});
        return co_await commit(
            (struct batch){batch.worker, batch.writes + half, batch.count - half});
    }
    for (size_t i = 0; i < batch.count; i++) finish(batch.writes[i], error);
    return error;
}

static co_async void commit_what_has_gathered(struct worker *worker) {
    struct write *writes[LOG_BATCH_MAX], *write;
    size_t count = 0, size = 0;
    bool has_entries = false;
    while (count < LOG_BATCH_MAX && size < BATCH_SIZE_MAX && (write = take_write(worker))) {
        writes[count++] = write;
        if (!write->entry) continue;
        has_entries = true;
        size += write->entry->body.size;
    }
    int error = co_await commit((struct batch){worker, writes, count});
    if (has_entries) hints_spread(worker);

    /* The rest have waited through the same outage, and need not wait through another. */
    if (count && (may_pass(error) || error == -ETIMEDOUT))
        while ((write = take_write(worker))) finish(write, error);
}

static co_async int keep_committing(struct worker *worker) {
    co_defer co_await store_give_writer_back(worker->db, &worker->journal.writer);
    for (;;) {
        if (STAILQ_EMPTY(&worker->journal.queue))
            co_timeout (POLL_PERIOD) { co_await coax_event_wait(&worker->journal.wake); }
        co_try coax_cancelled();
        coax_event_clear(&worker->journal.wake);
        co_await commit_what_has_gathered(worker);
    }
}

co_async void journal_run(struct worker *worker) {
    co_scope {
        co_spawn keep_committing(worker);
        co_await coax_event_wait(&worker->loop->stopping);
        coax_set_deadline(co_this_scope, coax_now() + GRACE);
    }
    worker->journal.is_closed = true;
    for (struct write *write; (write = take_write(worker));) finish(write, -ESHUTDOWN);
}
