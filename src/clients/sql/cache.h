/* A connection's prepared statements, by their text. The least recently used makes room. */
#ifndef COAX_SQL_CACHE_H
#define COAX_SQL_CACHE_H

#include <stddef.h>

enum { SQL_CACHE_SIZE = 64 };

/* Starts zeroed. It owns the texts; the statements are the driver's to free. */
struct sql_cache {
    size_t count;
    struct sql_cached {
        char *text;
        size_t size;
        void *statement;
    } entries[SQL_CACHE_SIZE]; /* the most recently used first */
};

/* Returns the statement, which becomes the most recently used; or NULL. */
void *coax__sql_cache_find(struct sql_cache *cache, const char *text);

/* The cache must not be full. Returns 0 or -ENOMEM. */
int coax__sql_cache_add(struct sql_cache *cache, const char *text, void *statement);

/* Removes the least recently used statement and returns it, or NULL if there is none. */
void *coax__sql_cache_take_oldest(struct sql_cache *cache);

#endif
