/* The errors of the SQL clients, numbered from 5200. */
#ifndef COAX_ERRORS_SQL_H
#define COAX_ERRORS_SQL_H

#define COAX__SQL_ERRORS(X)                                                                        \
    X(COAX_ESQL, 5200, "The database refused the statement")                                       \
    X(COAX_ESQL_UNIQUE, 5201, "A unique key would have been repeated")                             \
    X(COAX_ESQL_RETRY, 5202, "The transaction conflicted with another; run it again")

#endif
