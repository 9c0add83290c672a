/* From $1, $2... to question marks, for MySQL and SQLite. SQLite would take $1 as a name, but looks
 * names up one by one, which is quadratic in their number. */
#ifndef COAX_SQL_PLACEHOLDERS_H
#define COAX_SQL_PLACEHOLDERS_H

#include "clients/sql/tokens.h"

#include <coax/sql.h>

#include <stdbool.h>

struct placeholders {
    size_t count, highest;
    bool has_more; /* text after a semicolon: another statement, or the body of a routine */
    bool changes_rows;
};

/* At least as many as the text has. */
size_t coax__sql_most_placeholders(const char *text);

/* Rewrites the text in place. Each placeholder's number goes to `numbers`, unless that is NULL.
 * Returns 0, or -EINVAL for a question mark or $0. */
int coax__sql_rewrite(char *text, enum sql_syntax syntax, struct placeholders *found,
                      size_t *numbers, coax_sql_error *error);

/* Returns 0, or -EINVAL if the statement takes another number of values. */
int coax__sql_check_count(const struct placeholders *found, size_t count, coax_sql_error *error);

#endif
