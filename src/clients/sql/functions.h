/* The servers' built-in functions, by what they do besides giving a value. */
#ifndef COAX_SQL_FUNCTIONS_H
#define COAX_SQL_FUNCTIONS_H

#include "clients/sql/classify.h"

enum { SQL_FUNCTION_NAME_MAX = 31 };

/* For a word, in lower case, that stands before a parenthesis. Returns SQL_READ, SQL_WRITE or, if
 * it is not known, SQL_OTHER. */
enum sql_kind coax__sql_kind_of_function(const char *name);

#endif
