/* The pool's side of struct sql_rows: handing over what a driver has gathered. */
#ifndef COAX_SQL_ROWS_H
#define COAX_SQL_ROWS_H

#include "clients/sql/driver.h"

/* Ends a call that returned `status`, and returns that. If it is 0, moves the rows to the result.
 * Otherwise, or without a result, frees them. */
int coax__sql_deliver(struct sql_rows *rows, int status, coax_sql_result *result);

/* For streaming: one of the rows->count that have been gathered. */
const coax_sql_row *coax__sql_row_at(const struct sql_rows *rows, size_t index);

/* Drops those, and keeps the columns. */
void coax__sql_drop_values(struct sql_rows *rows);

#endif
