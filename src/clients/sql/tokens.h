/* Enough of SQL's lexical rules to tell a statement's own words from its strings and comments. */
#ifndef COAX_SQL_TOKENS_H
#define COAX_SQL_TOKENS_H

#include <stddef.h>

enum sql_syntax { SQL_AS_SQLITE, SQL_AS_POSTGRES, SQL_AS_MYSQL, SQL_AS_MYSQL_WITHOUT_ESCAPES };

/* Of the spaces and comments at the start of the text. */
size_t coax__sql_size_of_blank(const char *text, enum sql_syntax syntax);

/* Of the word, quoted text or single character there, which is not blank and not the end. */
size_t coax__sql_size_of_token(const char *text, enum sql_syntax syntax);

#endif
