#include "clients/sql/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void put_first(struct sql_cache *cache, size_t vacant, struct sql_cached entry) {
    memmove(cache->entries + 1, cache->entries, vacant * sizeof entry);
    cache->entries[0] = entry;
}

void *coax__sql_cache_find(struct sql_cache *cache, const char *text) {
    size_t size = strlen(text);
    for (size_t i = 0; i < cache->count; i++) {
        struct sql_cached entry = cache->entries[i];
        if (entry.size != size || memcmp(entry.text, text, size) != 0) continue;
        put_first(cache, i, entry);
        return entry.statement;
    }
    return NULL;
}

int coax__sql_cache_add(struct sql_cache *cache, const char *text, void *statement) {
    char *copy = strdup(text);
    if (!copy) return -ENOMEM;
    put_first(cache, cache->count++, (struct sql_cached){copy, strlen(copy), statement});
    return 0;
}

void *coax__sql_cache_take_oldest(struct sql_cache *cache) {
    if (!cache->count) return NULL;
    struct sql_cached entry = cache->entries[--cache->count];
    free(entry.text);
    return entry.statement;
}
