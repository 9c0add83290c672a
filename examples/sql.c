/* Runs one statement and prints its rows, tab-separated, as they arrive:
 *
 *     sql sqlite:shop.db 'SELECT name, price FROM items WHERE price < $1' 10
 *
 * NULL is \N, a blob is \x and hex digits, and a tab, newline, return or backslash in text is
 * escaped.
 *
 *     coaxcc sql.c -lcoax-sqlite -lcoax-postgres -lcoax-mysql */
#include <coax/sql.h>

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_value(coax_sql_value value) {
    static const char special[] = "\t\n\r\\", escaped[] = "tnr\\";
    if (value.type == COAX_SQL_NULL) fputs("\\N", stdout);
    if (value.type == COAX_SQL_BLOB) fputs("\\x", stdout);
    for (size_t i = 0; i < value.size; i++) {
        const char *found = value.data[i] ? strchr(special, value.data[i]) : NULL;
        if (value.type == COAX_SQL_BLOB) printf("%02x", (unsigned char)value.data[i]);
        else if (found) printf("\\%c", escaped[found - special]);
        else putchar(value.data[i]);
    }
}

/* The servers convert text to whatever is needed. SQLite does not, so there an argument is a number
 * if it would be written back the same: 007 and 1.10 stay text. */
static coax_sql_value parse_value(const char *argument, coax_sql_dialect dialect) {
    if (dialect != COAX_SQL_SQLITE || argument[strspn(argument, "-.0123456789")])
        return coax_sql_value_of(argument);
    char canonical[32];
    long long integer = strtoll(argument, NULL, 10);
    snprintf(canonical, sizeof canonical, "%lld", integer);
    if (strcmp(canonical, argument) == 0) return coax_sql_value_of(integer);
    double real = strtod(argument, NULL);
    snprintf(canonical, sizeof canonical, "%.15g", real);
    bool is_real = strchr(argument, '.') && strcmp(canonical, argument) == 0;
    return is_real ? coax_sql_value_of(real) : coax_sql_value_of(argument);
}

static co_async int run(const char *url, const char *query, char **arguments, size_t count,
                        coax_sql_error *error) {
    coax_sql_value *values = calloc(count + 1, sizeof *values);
    if (!values) return -ENOMEM;
    co_defer free(values);

    coax_sql *db;
    co_try co_await coax_sql_open(&db, url, NULL, error);
    co_defer co_await coax_sql_close(db);
    for (size_t i = 0; i < count; i++)
        values[i] = parse_value(arguments[i], coax_sql_dialect_of(db));

    co_try co_for (coax_sql_row row, coax_sql_rows_values(db, error, query, values, count)) {
        for (size_t i = 0; i < row.columns; i++) {
            print_value(row.values[i]);
            putchar(i + 1 < row.columns ? '\t' : '\n');
        }
        if (ferror(stdout)) return -errno;
    }
    return fflush(stdout) == 0 ? 0 : -errno;
}

co_async int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: sql URL QUERY [VALUE...]\n", stderr);
        return 1;
    }
    signal(SIGPIPE, SIG_IGN); /* so that a read is stopped, and the cause is told */
    coax_sql_error error = {0};
    int status = co_await run(argv[1], argv[2], argv + 3, argc - 3, &error);
    if (status == 0) return 0;
    if (!*error.message) fprintf(stderr, "sql: %s\n", coax_strerror(status));
    else fprintf(stderr, "sql: %s (SQLSTATE %s)\n", error.message, error.sqlstate);
    return 1;
}
