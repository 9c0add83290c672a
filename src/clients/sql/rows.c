/* Gathering a result. Values and their bytes are written once, into blocks that never move, and the
 * caller is given those blocks. So handing over takes no time, however large the result. */
#include "clients/sql/rows.h"

#include "clients/sql/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK_SIZE = 256,
    BLOCK_SIZE_MAX = 4 * 1024 * 1024,
    STREAMED_SIZE = 192 * 1024,
    STREAMED_BLOCK_SIZE = STREAMED_SIZE + 16 * 1024, /* with room for the row that passes it */
};

struct sql_block {
    struct sql_block *older;
    _Alignas(coax_sql_value) char bytes[];
};

/* What a result's `rows` points into. */
struct sql_list {
    struct sql_block *blocks;
    coax_sql_row rows[];
};

static int add_block(struct sql_rows *rows, size_t room) {
    size_t size = rows->is_streamed ? STREAMED_BLOCK_SIZE : FIRST_BLOCK_SIZE + rows->size;
    if (size > BLOCK_SIZE_MAX) size = BLOCK_SIZE_MAX;
    if (size < sizeof(struct sql_block) + room) size = sizeof(struct sql_block) + room;
    size += -size % _Alignof(coax_sql_value);
    struct sql_block *block = malloc(size);
    if (!block) return -ENOMEM;
    block->older = rows->room.block;
    rows->room = (struct sql_room){block, block->bytes, size - sizeof *block};
    return 0;
}

static int make_room(struct sql_rows *rows, size_t size) {
    return size <= rows->room.size ? 0 : add_block(rows, size);
}

static void *take_room(struct sql_rows *rows, size_t size) {
    rows->size += size;
    rows->room.size -= size;
    rows->room.start += size;
    return rows->room.start - size;
}

/* A block ends on a boundary, so what is left of it tells how far the next one is. */
static void *take_array(struct sql_rows *rows, size_t size) {
    rows->room.start += rows->room.size % _Alignof(coax_sql_value);
    rows->room.size -= rows->room.size % _Alignof(coax_sql_value);
    return make_room(rows, size) < 0 ? NULL : take_room(rows, size);
}

/* With a NUL after them. Without `data`, they are left for the caller to write. */
static char *take_bytes(struct sql_rows *rows, const char *data, size_t size) {
    if (make_room(rows, size + 1) < 0) return NULL;
    char *bytes = take_room(rows, size + 1);
    if (data) memcpy(bytes, data, size);
    bytes[size] = '\0';
    return bytes;
}

int coax__sql_add_column(struct sql_rows *rows, const char *name, size_t columns) {
    if (!rows->names) rows->names = take_array(rows, columns * sizeof *rows->names);
    const char *copy = rows->names ? take_bytes(rows, name, strlen(name)) : NULL;
    if (!copy) return -ENOMEM;
    rows->names[rows->columns++] = copy;
    rows->room_after_names = rows->room;
    return 0;
}

int coax__sql_add_row(struct sql_rows *rows) {
    if (!rows->columns) return 0;
    if (rows->count == rows->capacity) {
        size_t capacity = 2 * rows->capacity + 1;
        struct sql_list *list = realloc(rows->list, sizeof *list + capacity * sizeof *list->rows);
        if (!list) return -ENOMEM;
        rows->list = list;
        rows->capacity = capacity;
    }
    rows->next_value = take_array(rows, rows->columns * sizeof *rows->next_value);
    if (!rows->next_value) return -ENOMEM;
    rows->list->rows[rows->count++] = (coax_sql_row){rows->columns, rows->names, rows->next_value};
    return 0;
}

int coax__sql_add_fields(struct sql_rows *rows, coax_sql_type type, int64_t bits, const char *data,
                         size_t size) {
    coax_sql_value *added = rows->next_value++;
    *added = (coax_sql_value){.type = type};
    if (type == COAX_SQL_NULL) return 0;
    added->integer = bits;
    if (data || type == COAX_SQL_TEXT || type == COAX_SQL_BLOB) {
        added->size = size;
        added->data = take_bytes(rows, data, size);
        return added->data ? 0 : -ENOMEM;
    }
    co_try make_room(rows, SQL_NUMBER_SIZE);
    added->size = type == COAX_SQL_INTEGER ? coax__sql_format_integer(rows->room.start, bits)
                                           : coax__sql_format_real(rows->room.start, added->real);
    added->data = take_room(rows, added->size + 1);
    return 0;
}

char *coax__sql_add_unwritten(struct sql_rows *rows, coax_sql_type type, size_t size) {
    char *bytes = take_bytes(rows, NULL, size);
    *rows->next_value++ = (coax_sql_value){.type = type, .data = bytes, .size = size};
    return bytes;
}

bool coax__sql_is_full(const struct sql_rows *rows) {
    return rows->is_streamed && rows->size >= STREAMED_SIZE;
}

const coax_sql_row *coax__sql_row_at(const struct sql_rows *rows, size_t index) {
    return &rows->list->rows[index];
}

static void free_blocks(struct sql_block *block, const struct sql_block *first_kept) {
    for (struct sql_block *older; block != first_kept; block = older) {
        older = block->older;
        free(block);
    }
}

void coax__sql_drop_values(struct sql_rows *rows) {
    free_blocks(rows->room.block, rows->room_after_names.block);
    rows->room = rows->room_after_names;
    rows->count = rows->size = 0;
}

int coax__sql_deliver(struct sql_rows *rows, int status, coax_sql_result *result) {
    bool is_wanted = status == 0 && result;
    if (is_wanted) {
        result->affected = rows->affected;
        result->insert_id = rows->insert_id;
    }
    if (is_wanted && rows->count) {
        rows->list->blocks = rows->room.block;
        result->rows = rows->list->rows;
        result->count = rows->count;
    } else {
        free_blocks(rows->room.block, NULL);
        free(rows->list);
    }
    *rows = (struct sql_rows){0};
    return status;
}

void coax_sql_result_free(coax_sql_result *result) {
    if (!result->rows) return;
    struct sql_list *list = (void *)((char *)result->rows - offsetof(struct sql_list, rows));
    free_blocks(list->blocks, NULL);
    free(list);
    result->rows = NULL;
    result->count = 0;
}
