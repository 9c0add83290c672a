/* Help with the SQL that cannot be one fixed text. Values are always bound, never pasted in. */
#ifndef CHAT_STORE_STATEMENTS_H
#define CHAT_STORE_STATEMENTS_H

#include <coax/sql.h>

const char *by_dialect(const coax_sql *db, const char *sqlite, const char *postgres,
                       const char *mysql);

/* The statement: head ($1, $2), ($3, $4)... tail */
struct list {
    const char *head, *tail;
    const coax_sql_value *values;
    size_t leading; /* values that the head uses; they come first */
    size_t rows, columns;
};

co_async int query_list(coax_sql *db, coax_sql_result *result, struct list list);

/* Frees a result. Returns whether it had a row. */
int had_rows(coax_sql_result *result);

#endif
