/* From a URL to a pool. */
#include "clients/sql/handle.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#pragma weak coax__sqlite_driver
#pragma weak coax__postgres_driver
#pragma weak coax__mysql_driver

static const struct scheme {
    const char *prefix, *library;
    const struct sql_driver *driver; /* NULL unless it was linked */
} schemes[] = {
    {"sqlite:", "sqlite", &coax__sqlite_driver},
    {"postgres://", "postgres", &coax__postgres_driver},
    {"postgresql://", "postgres", &coax__postgres_driver},
    {"mysql://", "mysql", &coax__mysql_driver},
    {"mariadb://", "mysql", &coax__mysql_driver},
};

struct opened_pool {
    coax_sql handle;
    struct sql_pool pool;
};

static int find_driver(const char *url, const struct sql_driver **out, coax_sql_error *error) {
    for (size_t i = 0; url && i < sizeof schemes / sizeof *schemes; i++) {
        if (strncmp(url, schemes[i].prefix, strlen(schemes[i].prefix)) != 0) continue;
        *out = schemes[i].driver;
        if (*out) return 0;
        return coax__sql_fail(error, -EPROTONOSUPPORT, "IM002",
                              "this URL needs the program to be linked with -lcoax-%s",
                              schemes[i].library);
    }
    return coax__sql_fail(error, -EINVAL, "08001",
                          "a database URL must start with sqlite:, postgres:// or mysql://");
}

static int set_options(struct sql_pool *pool, coax_sql_error *error) {
    coax_sql_options options = pool->options;
    if (options.connect_timeout_ns < 0 || options.wait_timeout_ns < 0 ||
        options.idle_timeout_ns < 0)
        return coax__sql_fail(error, -EINVAL, "HY024", "a pool's timeouts cannot be negative");
    if (!options.connections_max) options.connections_max = 10;
    if (!options.connect_timeout_ns) options.connect_timeout_ns = 10 * COAX_SECOND;
    if (!options.wait_timeout_ns) options.wait_timeout_ns = 30 * COAX_SECOND;
    if (!options.idle_timeout_ns) options.idle_timeout_ns = 300 * COAX_SECOND;
    if (pool->driver->connection_limit) {
        size_t limit = pool->driver->connection_limit(pool->url);
        if (limit && limit < options.connections_max) options.connections_max = limit;
    }
    pool->options = options;
    return 0;
}

/* One that was read from a file may still have its line's end. */
static char *copy_url(const struct sql_driver *driver, const char *url) {
    size_t size = strlen(url);
    while (url[size - 1] == '\n' || url[size - 1] == '\r') size--;
    char *line = strndup(url, size);
    if (!line || !driver->pin_url) return line;
    co_defer free(line);
    return driver->pin_url(line);
}

static co_async int set_up(struct sql_pool *pool, const char *url, coax_sql_error *error) {
    co_try coax_cancelled();
    co_try find_driver(url, &pool->driver, error);
    pool->url = copy_url(pool->driver, url);
    if (!pool->url) return -ENOMEM;
    co_try set_options(pool, error);
    return co_await coax__sql_start_pool(pool, error);
}

static void free_pool(struct opened_pool *opened) {
    free(opened->pool.url);
    free(opened);
}

co_async int coax_sql_open(coax_sql **out, const char *url, const coax_sql_options *options,
                           coax_sql_error *error) {
    coax_sql_error unwanted;
    error = coax__sql_start(error, &unwanted);
    *out = NULL;
    struct opened_pool *opened = calloc(1, sizeof *opened);
    if (!opened) return coax__sql_finish(NULL, error, &unwanted, -ENOMEM);
    opened->handle = (coax_sql){.kind = SQL_POOL, .pool = &opened->pool};
    if (options) opened->pool.options = *options;
    int status = coax__sql_finish(&opened->pool, error, &unwanted,
                                  co_await set_up(&opened->pool, url, error));
    if (status < 0) free_pool(opened);
    else *out = &opened->handle;
    return status;
}

co_async void coax_sql_close(coax_sql *db) {
    if (!db) return;
    if (db->kind != SQL_POOL) {
        co_await coax__sql_end(db);
        return;
    }
    co_await coax__sql_stop_pool(db->pool);
    free_pool((struct opened_pool *)db);
}

coax_sql_dialect coax_sql_dialect_of(const coax_sql *db) { return db->pool->driver->dialect; }
