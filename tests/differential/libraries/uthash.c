/* A hash table and a list, whose code is all macros and so lands in these functions. */
#include "common.h"

#include <uthash.h>
#include <utlist.h>

enum { ITEMS = 500 };

struct item {
    unsigned key, rank;
    struct item *prev, *next;
    UT_hash_handle hh;
};

static int by_rank(const struct item *a, const struct item *b) { return (int)(a->rank - b->rank); }

static void use_table(struct item *items) {
    struct item *table = NULL, *item, *next;
    for (item = items; item < items + ITEMS; item++) HASH_ADD_INT(table, key, item);
    for (unsigned key = 0; key < ITEMS; key += 3) {
        HASH_FIND_INT(table, &key, item);
        if (item) HASH_DEL(table, item);
    }
    HASH_SORT(table, by_rank);
    HASH_ITER(hh, table, item, next) { printf("%u\n", item->key); }
    HASH_CLEAR(hh, table);
}

static void use_list(struct item *items) {
    struct item *list = NULL, *item;
    for (item = items; item < items + ITEMS; item++) DL_PREPEND(list, item);
    DL_SORT(list, by_rank);
    DL_FOREACH(list, item) { printf("%u\n", item->key); }
}

static void exercise(void) {
    struct item items[ITEMS];
    for (unsigned i = 0; i < ITEMS; i++)
        items[i] = (struct item){.key = i, .rank = random_below(99)};
    use_table(items);
    use_list(items);
}

int main(void) { exercise(); }
