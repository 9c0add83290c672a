/* Numbers as SQL writes them, whatever locale the program has set. */
#ifndef COAX_SQL_NUMBERS_H
#define COAX_SQL_NUMBERS_H

#include <coax/sql.h>

enum { SQL_NUMBER_SIZE = 32 };

/* Writes an integer, or a real with enough digits to be read back exactly. Returns the length. */
size_t coax__sql_format_number(char text[SQL_NUMBER_SIZE], coax_sql_value number);
size_t coax__sql_format_integer(char text[SQL_NUMBER_SIZE], int64_t integer);

double coax__sql_parse_real(const char *text);

#endif
