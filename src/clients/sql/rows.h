/* The pool's side of struct sql_rows: handing over what a driver has gathered. */
#ifndef COAX_SQL_ROWS_H
#define COAX_SQL_ROWS_H

#include "clients/sql/driver.h"

/* Ends a call that returned `status`. If that is 0, copies the rows into the result. Either way
 * empties them for the next statement. Returns the status, or -ENOMEM. */
int coax__sql_deliver(struct sql_rows *rows, int status, coax_sql_result *result);

/* For streaming: makes rows->values, and the columns' names, readable where they are. */
void coax__sql_point_at_bytes(struct sql_rows *rows, const char **names);

/* Drops the values and keeps the columns. */
void coax__sql_drop_values(struct sql_rows *rows);

/* Drops everything, and keeps only a little memory. */
void coax__sql_empty_rows(struct sql_rows *rows);

void coax__sql_free_rows(struct sql_rows *rows);

#endif
