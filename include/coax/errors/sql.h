/* Faults of the SQL clients, from 5200 to 5299. */
#ifndef COAX_ERRORS_SQL_H
#define COAX_ERRORS_SQL_H

#define COAX__SQL_ERRORS(X) X(COAX_ESQL, 5200, "The database reported an error")

#endif
