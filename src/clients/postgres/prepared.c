/* Prepared statements. The server fixes a statement's value and column types when it prepares it,
 * so a change of schema can outdate it. It then fails before it begins, and the call is made again
 * without it. That is possible only outside transactions, and so only there are they used.
 *
 * But a value's outdated type may cause no error: read as a date, it would lose its time on the way
 * into what is now a timestamp. Read as text, it would be compared as text with what is now citext.
 * So a statement is reused only for values that mean the same whatever their column has become. */
#include "clients/postgres/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Preparing a statement again pays once a pipeline has had to parse it this often. */
enum { NAME_SIZE = 32, PARSES_MAX = 3 };

/* libpq takes a description of more than 7,498 values for a broken connection. */
enum { DESCRIBED_VALUES_MAX = 7000 };

struct prepared {
    uint64_t id;
    char name[NAME_SIZE];
    unsigned schema_version;
    uint64_t pipeline;  /* in which it was prepared */
    uint64_t parsed_in; /* the last pipeline whose values it did not suit */
    int parses;         /* in that one */
    bool is_described, is_in_doubt;
    bool is_missing; /* on the server */
    int count;
    struct {
        Oid given, inferred;
    } types[];
};

static bool fits(const struct prepared *prepared, const struct sql_statement *statement,
                 const struct pg_values *values) {
    if (prepared->count != values->count || prepared->schema_version != statement->schema_version)
        return false;
    for (int i = 0; i < values->count; i++)
        if (values->data[i] && values->types[i] != prepared->types[i].given) return false;
    return !prepared->is_in_doubt;
}

static bool keeps_values(const struct prepared *prepared, const struct pg_values *values) {
    for (int i = 0; i < values->count; i++)
        if (values->data[i] && !values->types[i] &&
            !coax__pg_is_exact(values->data[i], prepared->types[i].inferred))
            return false;
    return true;
}

static bool is_worth_renewing(struct prepared *prepared, uint64_t pipeline) {
    if (prepared->parsed_in != pipeline) prepared->parses = 0;
    prepared->parsed_in = pipeline;
    return ++prepared->parses > PARSES_MAX;
}

static int evict(struct pg_connection *connection, struct prepared *prepared,
                 struct pg_call *call) {
    co_defer free(prepared);
    if (prepared->is_missing) return 0;
    char text[NAME_SIZE + 16];
    snprintf(text, sizeof text, "DEALLOCATE %s", prepared->name);
    if (!PQsendQueryParams(connection->libpq, text, 0, NULL, NULL, NULL, NULL, 0))
        return -ECONNRESET;
    call->follows_eviction = true;
    return coax__pg_sync(connection);
}

static struct prepared *new_prepared(struct pg_connection *connection,
                                     const struct sql_statement *statement,
                                     const struct pg_values *values) {
    struct prepared *prepared =
        calloc(1, sizeof *prepared + values->count * sizeof *prepared->types);
    if (!prepared) return NULL;
    *prepared = (struct prepared){.id = ++connection->last_id,
                                  .schema_version = statement->schema_version,
                                  .pipeline = connection->pipelines,
                                  .count = values->count};
    snprintf(prepared->name, sizeof prepared->name, "coax_%" PRIu64, prepared->id);
    for (int i = 0; i < values->count; i++) prepared->types[i].given = values->types[i];
    return prepared;
}

/* Takes `prepared` as the most recent. If the cache has its text, that is the most recent now. */
static int remember(struct pg_connection *connection, const char *text, bool has_text,
                    struct prepared *prepared, struct pg_call *call) {
    struct sql_cache *cache = &connection->prepared;
    struct prepared *old = NULL;
    int status = 0;
    if (has_text) {
        old = cache->entries[0].statement;
        cache->entries[0].statement = prepared;
    } else {
        if (cache->count == SQL_CACHE_SIZE) old = coax__sql_cache_take_oldest(cache);
        status = coax__sql_cache_add(cache, text, prepared);
        if (status < 0) free(prepared);
    }
    if (old) co_try evict(connection, old, call);
    return status;
}

int coax__pg_prepare(struct pg_connection *connection, const struct sql_statement *statement,
                     const struct pg_values *values, struct pg_call *call, const char **name) {
    if (values->count > DESCRIBED_VALUES_MAX) return 0;
    struct prepared *prepared = coax__sql_cache_find(&connection->prepared, statement->text);
    /* The calls of one pipeline all began before it was sent, so its types are not old to them. */
    bool is_old = prepared && prepared->pipeline != connection->pipelines;
    bool is_usable =
        prepared && fits(prepared, statement, values) && (!is_old || prepared->is_described);
    if (is_usable && is_old && !keeps_values(prepared, values)) {
        if (!is_worth_renewing(prepared, connection->pipelines)) return 0;
        is_usable = false;
    }
    if (!is_usable) {
        bool has_text = prepared != NULL;
        prepared = new_prepared(connection, statement, values);
        if (!prepared) return -ENOMEM;
        co_try remember(connection, statement->text, has_text, prepared, call);
        if (!PQsendPrepare(connection->libpq, prepared->name, statement->text, values->count,
                           values->types) ||
            !PQsendDescribePrepared(connection->libpq, prepared->name))
            return -ECONNRESET;
        call->is_preparing = call->is_describing = call->is_fresh = true;
    }
    call->prepared_id = prepared->id;
    *name = prepared->name;
    return 0;
}

/* NULL if it has been evicted since. */
static struct prepared *used_by(struct pg_connection *connection, const struct pg_call *call) {
    for (size_t i = 0; i < connection->prepared.count; i++) {
        struct prepared *prepared = connection->prepared.entries[i].statement;
        if (prepared->id == call->prepared_id) return prepared;
    }
    return NULL;
}

void coax__pg_learn_types(struct pg_connection *connection, struct pg_call *call,
                          const PGresult *description) {
    call->is_describing = false;
    struct prepared *prepared = used_by(connection, call);
    if (!prepared) return;
    for (int i = 0; i < prepared->count; i++)
        prepared->types[i].inferred = PQparamtype(description, i);
    prepared->is_described = true;
}

/* Whether the server failed while looking the statement up, checking it against the schema or
 * reading its values. A fault inside a function or trigger has a context that says so. */
static bool failed_before_it_began(const PGresult *failure) {
    const char *context = PQresultErrorField(failure, PG_DIAG_CONTEXT);
    if (context) return strncmp(context, "unnamed portal parameter $", 26) == 0;
    return PQresultErrorField(failure, PG_DIAG_STATEMENT_POSITION) ||
           coax__pg_has_field(failure, PG_DIAG_SOURCE_FUNCTION, "RevalidateCachedQuery") ||
           coax__pg_has_field(failure, PG_DIAG_SOURCE_FUNCTION, "FetchPreparedStatement");
}

void coax__pg_doubt_prepared(struct pg_connection *connection, struct pg_call *call,
                             const PGresult *failure) {
    call->is_outdated = !call->is_fresh && failed_before_it_began(failure);
    /* A broken constraint says nothing against the statement. */
    if (PQresultErrorField(failure, PG_DIAG_CONSTRAINT_NAME)) return;
    struct prepared *prepared = used_by(connection, call);
    if (!prepared) return;
    prepared->is_in_doubt = true;
    if (call->is_preparing || coax__pg_has_field(failure, PG_DIAG_SQLSTATE, "26000"))
        prepared->is_missing = true;
}

void coax__pg_forget_prepared(struct pg_connection *connection) {
    while (connection->prepared.count) free(coax__sql_cache_take_oldest(&connection->prepared));
}
