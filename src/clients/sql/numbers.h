/* Numbers as SQL writes them, whatever locale the program has set. */
#ifndef COAX_SQL_NUMBERS_H
#define COAX_SQL_NUMBERS_H

#include <coax/sql.h>

enum { SQL_NUMBER_SIZE = 32 };

/* Both need room for SQL_NUMBER_SIZE bytes, and return the length. A real gets enough digits to be
 * read back exactly. */
size_t coax__sql_format_integer(char *text, int64_t integer);
size_t coax__sql_format_real(char *text, double real);

double coax__sql_parse_real(const char *text);

#endif
