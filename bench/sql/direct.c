#include "direct.h"

#include <coax.h>

#include <errno.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t checksum;

static sqlite3 *sqlite;

static int open_sqlite(const char *url) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    return sqlite3_open_v2(url + strlen("sqlite:"), &sqlite, flags, NULL) ? -ENOTCONN : 0;
}

static int run_sqlite(const char *sql, int count) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(sqlite, sql, -1, &statement, NULL)) return -EIO;
    co_defer sqlite3_finalize(statement);
    for (int i = 0; i < count; i++) {
        sqlite3_bind_int64(statement, 1, key(i));
        while (sqlite3_step(statement) == SQLITE_ROW)
            checksum += sqlite3_column_int64(statement, 0) + *sqlite3_column_text(statement, 1);
        if (sqlite3_reset(statement)) return -EIO;
    }
    return 0;
}

const struct direct direct_sqlite = {open_sqlite, run_sqlite};

static PGconn *postgres;

static int open_postgres(const char *url) {
    postgres = PQconnectdb(url);
    return PQstatus(postgres) == CONNECTION_OK ? 0 : -ENOTCONN;
}

static int run_postgres(const char *sql, int count) {
    PQclear(PQprepare(postgres, "", sql, 0, NULL));
    for (int i = 0; i < count; i++) {
        char text[24];
        snprintf(text, sizeof text, "%lld", (long long)key(i));
        PGresult *result = PQexecPrepared(postgres, "", strchr(sql, '$') != NULL,
                                          &(const char *){text}, NULL, NULL, 0);
        co_defer PQclear(result);
        if (PQresultStatus(result) == PGRES_FATAL_ERROR) return -EIO;
        for (int row = 0; row < PQntuples(result); row++)
            checksum += strtoll(PQgetvalue(result, row, 0), NULL, 10) + *PQgetvalue(result, row, 1);
    }
    return 0;
}

const struct direct direct_postgres = {open_postgres, run_postgres};

static MYSQL *mysql;

/* Takes only mysql://USER@HOST:PORT/DATABASE, and uses no TLS. */
static int open_mysql(const char *url) {
    char user[64], host[64], port[8], database[64];
    if (sscanf(url, "mysql://%63[^@]@%63[^:]:%7[0-9]/%63[^?]", user, host, port, database) != 4)
        return -EINVAL;
    mysql = mysql_real_connect(mysql_init(NULL), host, user, "", database, strtoul(port, NULL, 10),
                               NULL, 0);
    return mysql ? 0 : -ENOTCONN;
}

static int run_mysql(const char *sql, int count) {
    char text[256];
    snprintf(text, sizeof text, "%s", sql);
    char *placeholder = strchr(text, '$');
    if (placeholder) placeholder[0] = '?', placeholder[1] = ' ';

    int64_t wanted, id = 0;
    char name[64] = "";
    MYSQL_BIND parameter = {.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &wanted};
    MYSQL_BIND columns[] = {
        {.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &id},
        {.buffer_type = MYSQL_TYPE_STRING, .buffer = name, .buffer_length = sizeof name}};
    MYSQL_STMT *statement = mysql_stmt_init(mysql);
    co_defer mysql_stmt_close(statement);
    if (mysql_stmt_prepare(statement, text, strlen(text)) ||
        mysql_stmt_bind_param(statement, &parameter))
        return -EIO;
    bool has_rows = mysql_stmt_field_count(statement);
    if (has_rows && mysql_stmt_bind_result(statement, columns)) return -EIO;
    for (int i = 0; i < count; i++) {
        wanted = key(i);
        if (mysql_stmt_execute(statement)) return -EIO;
        while (has_rows && !mysql_stmt_fetch(statement)) checksum += id + *name;
    }
    return 0;
}

const struct direct direct_mysql = {open_mysql, run_mysql};
