/* What a statement may do to its connection, judged by its words. The judgement errs on the safe
 * side: a word counts even inside quotes, and a function that is not known may do anything. That
 * costs only speed. */
#ifndef COAX_SQL_CLASSIFY_H
#define COAX_SQL_CLASSIFY_H

#include <coax/sql.h>

#include <stdbool.h>

enum sql_kind {
    SQL_EMPTY,
    SQL_READ,          /* has no effect at all */
    SQL_WRITE,         /* leaves the connection as it was */
    SQL_LOCAL_SETTING, /* lasts until the transaction ends */
    SQL_SETTING,       /* has no use but to change the connection */
    SQL_CONTROL,       /* begins or ends a transaction */
    SQL_SCHEMA,        /* as SQL_OTHER, and may outdate prepared statements */
    SQL_OTHER,         /* may leave something behind */
    SQL_RECALL         /* the same, and asks for the key that its connection generated last */
};

enum sql_kind coax__sql_classify(const char *text, coax_sql_dialect dialect);

/* Whether it is a read as written, whatever its functions do, so that it may be stopped halfway. */
bool coax__sql_may_be_left(const char *text, coax_sql_dialect dialect);

static inline bool coax__sql_is_plain(enum sql_kind kind) {
    return kind == SQL_READ || kind == SQL_WRITE;
}

#endif
