/* The peers of drivers.c: each database's own library, blocking, on one connection. */
#ifndef COAX_BENCH_SQL_DIRECT_H
#define COAX_BENCH_SQL_DIRECT_H

#include <stdint.h>

enum { ROWS = 500000 };

static inline int64_t key(int i) { return 1 + i * 7919L % ROWS; }

/* Every row that is read adds its number and the first byte of its text. */
extern int64_t checksum;

struct direct {
    int (*open)(const char *url);
    /* Prepares the statement once, and runs it with key(0), key(1)... as its $1, if it has one. */
    int (*run)(const char *sql, int count);
};

extern const struct direct direct_sqlite, direct_postgres, direct_mysql;

#endif
