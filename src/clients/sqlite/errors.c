/* SQLite's result codes as SQLSTATEs. Where the standard has none, they are PostgreSQL's. */
#include "clients/sqlite/database.h"

#include <errno.h>

/* An extended code comes before its primary one. */
static const struct {
    int result, error;
    char sqlstate[6];
} failures[] = {
    {SQLITE_CONSTRAINT_UNIQUE, -COAX_ESQL_UNIQUE, "23505"},
    {SQLITE_CONSTRAINT_PRIMARYKEY, -COAX_ESQL_UNIQUE, "23505"},
    {SQLITE_CONSTRAINT_ROWID, -COAX_ESQL_UNIQUE, "23505"},
    {SQLITE_CONSTRAINT_NOTNULL, -COAX_ESQL, "23502"},
    {SQLITE_CONSTRAINT_FOREIGNKEY, -COAX_ESQL, "23503"},
    {SQLITE_CONSTRAINT_CHECK, -COAX_ESQL, "23514"},
    {SQLITE_CONSTRAINT, -COAX_ESQL, "23000"},
    {SQLITE_BUSY, -COAX_ESQL_RETRY, "40001"},
    {SQLITE_ERROR, -COAX_ESQL, "42000"},
    {SQLITE_MISMATCH, -COAX_ESQL, "42804"},
    {SQLITE_READONLY, -COAX_ESQL, "25006"},
    {SQLITE_FULL, -COAX_ESQL, "53100"},
    {SQLITE_NOMEM, -ENOMEM, "53200"},
    {SQLITE_TOOBIG, -COAX_ESQL, "54000"},
    {SQLITE_INTERRUPT, -COAX_ESQL, "57014"},
    {SQLITE_IOERR, -COAX_ESQL, "58030"},
    {SQLITE_CANTOPEN, -COAX_ESQL, "58030"},
    {SQLITE_CORRUPT, -COAX_ESQL, "XX001"},
    {SQLITE_NOTADB, -COAX_ESQL, "XX001"},
};

int coax__sqlite_fail(sqlite3 *handle, coax_sql_error *error) {
    enum { PRIMARY = 0xff };
    int result = sqlite3_extended_errcode(handle);
    if (result == SQLITE_INTERRUPT) co_try coax_cancelled();
    const char *message = sqlite3_errmsg(handle);
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++)
        if (failures[i].result == result || failures[i].result == (result & PRIMARY))
            return coax__sql_fail(error, failures[i].error, failures[i].sqlstate, "%s", message);
    return coax__sql_fail(error, -COAX_ESQL, "HY000", "%s", message);
}
