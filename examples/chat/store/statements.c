#define _GNU_SOURCE
#include "store/statements.h"

#include "common/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *by_dialect(const coax_sql *db, const char *sqlite, const char *postgres,
                       const char *mysql) {
    coax_sql_dialect dialect = coax_sql_dialect_of(db);
    return dialect == COAX_SQL_SQLITE ? sqlite : dialect == COAX_SQL_POSTGRES ? postgres : mysql;
}

co_async int query_list(coax_sql *db, coax_sql_result *result, struct list list) {
    size_t count = list.rows * list.columns;
    char *sql = allocate(strlen(list.head) + count * sizeof "),($65535" + strlen(list.tail) + 3);
    co_defer free(sql);
    char *end = stpcpy(sql, list.head);
    for (size_t i = 0; i < count; i++)
        end += sprintf(end, "%s$%zu",
                       !i                 ? " ("
                       : i % list.columns ? ","
                                          : "),(",
                       list.leading + i + 1);
    sprintf(end, ") %s", list.tail);
    return co_await coax_sql_query_values(db, result, sql, list.values, list.leading + count);
}

int had_rows(coax_sql_result *result) {
    co_defer coax_sql_result_free(result);
    return result->count > 0;
}
