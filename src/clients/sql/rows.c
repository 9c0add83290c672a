/* Results. A connection gathers values and their bytes in two buffers that it reuses; a caller gets
 * a copy in one block, or, when streaming, a view. */
#include "clients/sql/rows.h"

#include "clients/sql/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { STREAMED_SIZE = 64 * 1024, KEPT_SIZE = 256 * 1024 };

static int add_bytes(struct sql_rows *rows, const char *data, size_t size) {
    if (size >= rows->capacity - rows->size) {
        size_t capacity = 2 * rows->size + size + 256;
        char *bytes = realloc(rows->bytes, capacity);
        if (!bytes) return -ENOMEM;
        rows->bytes = bytes;
        rows->capacity = capacity;
    }
    if (size) memcpy(rows->bytes + rows->size, data, size);
    rows->size += size;
    rows->bytes[rows->size++] = '\0';
    return 0;
}

int coax__sql_add_column(struct sql_rows *rows, const char *name) {
    co_try add_bytes(rows, name, strlen(name));
    rows->names_size = rows->size;
    rows->columns++;
    return 0;
}

int coax__sql_add_fields(struct sql_rows *rows, coax_sql_type type, int64_t bits, const char *data,
                         size_t size) {
    if (rows->value_count == rows->value_capacity) {
        size_t capacity = 2 * rows->value_capacity + 16;
        coax_sql_value *values = realloc(rows->values, capacity * sizeof *values);
        if (!values) return -ENOMEM;
        rows->values = values;
        rows->value_capacity = capacity;
    }
    coax_sql_value *added = &rows->values[rows->value_count];
    *added = (coax_sql_value){.type = type};
    if (type != COAX_SQL_NULL) {
        char digits[SQL_NUMBER_SIZE];
        added->integer = bits;
        if (!data && type == COAX_SQL_INTEGER) size = coax__sql_format_integer(digits, bits);
        else if (!data && type == COAX_SQL_REAL) size = coax__sql_format_number(digits, *added);
        added->size = size;
        co_try add_bytes(rows, data ? data : digits, size);
    }
    rows->value_count++;
    return 0;
}

static size_t size_in_use(const struct sql_rows *rows) {
    return rows->size + rows->value_count * sizeof *rows->values;
}

bool coax__sql_is_full(const struct sql_rows *rows) {
    return rows->is_streamed && size_in_use(rows) >= STREAMED_SIZE;
}

void coax__sql_point_at_bytes(struct sql_rows *rows, const char **names) {
    const char *next = rows->bytes;
    for (size_t i = 0; i < rows->columns; i++, next += strlen(next) + 1) names[i] = next;
    for (size_t i = 0; i < rows->value_count; i++) {
        if (rows->values[i].type == COAX_SQL_NULL) continue;
        rows->values[i].data = next;
        next += rows->values[i].size + 1;
    }
}

static int copy_rows(const struct sql_rows *rows, coax_sql_result *result) {
    size_t columns = rows->columns;
    size_t count = rows->value_count / columns;
    coax_sql_row *list =
        malloc(count * sizeof *list + columns * sizeof(char *) + size_in_use(rows));
    if (!list) return -ENOMEM;
    struct sql_rows copy = *rows;
    copy.values = (coax_sql_value *)(list + count);
    const char **names = (const char **)(copy.values + copy.value_count);
    copy.bytes = (char *)(names + columns);
    memcpy(copy.values, rows->values, copy.value_count * sizeof *copy.values);
    memcpy(copy.bytes, rows->bytes, copy.size);
    coax__sql_point_at_bytes(&copy, names);
    for (size_t i = 0; i < count; i++)
        list[i] = (coax_sql_row){columns, names, copy.values + i * columns};
    result->count = count;
    result->rows = list;
    return 0;
}

int coax__sql_deliver(struct sql_rows *rows, int status, coax_sql_result *result) {
    if (status == 0 && result) {
        result->affected = rows->affected;
        result->insert_id = rows->insert_id;
        if (rows->value_count) status = copy_rows(rows, result);
    }
    coax__sql_empty_rows(rows);
    return status;
}

void coax__sql_drop_values(struct sql_rows *rows) {
    rows->value_count = 0;
    rows->size = rows->names_size;
}

void coax__sql_empty_rows(struct sql_rows *rows) {
    if (rows->capacity + rows->value_capacity * sizeof *rows->values > KEPT_SIZE)
        coax__sql_free_rows(rows);
    *rows = (struct sql_rows){.values = rows->values,
                              .value_capacity = rows->value_capacity,
                              .bytes = rows->bytes,
                              .capacity = rows->capacity};
}

void coax__sql_free_rows(struct sql_rows *rows) {
    free(rows->values);
    free(rows->bytes);
    *rows = (struct sql_rows){0};
}

void coax_sql_result_free(coax_sql_result *result) {
    free((void *)result->rows);
    result->rows = NULL;
    result->count = 0;
}

static const coax_sql_value *value_at(coax_sql_row row, size_t column) {
    static const coax_sql_value null;
    return column < row.columns ? &row.values[column] : &null;
}

bool coax_sql_is_null(coax_sql_row row, size_t column) {
    return value_at(row, column)->type == COAX_SQL_NULL;
}

static int64_t truncate_real(double real) {
    if (real >= 0x1p63) return INT64_MAX;
    if (real <= -0x1p63) return INT64_MIN;
    return __builtin_isnan(real) ? 0 : (int64_t)real;
}

int64_t coax_sql_int(coax_sql_row row, size_t column) {
    const coax_sql_value *value = value_at(row, column);
    if (value->type == COAX_SQL_INTEGER) return value->integer;
    if (value->type == COAX_SQL_REAL) return truncate_real(value->real);
    return value->data ? strtoll(value->data, NULL, 10) : 0;
}

double coax_sql_real(coax_sql_row row, size_t column) {
    const coax_sql_value *value = value_at(row, column);
    if (value->type == COAX_SQL_INTEGER) return (double)value->integer;
    if (value->type == COAX_SQL_REAL) return value->real;
    return value->data ? coax__sql_parse_real(value->data) : 0;
}

const char *coax_sql_text(coax_sql_row row, size_t column) { return value_at(row, column)->data; }

const void *coax_sql_blob(coax_sql_row row, size_t column, size_t *size) {
    *size = value_at(row, column)->size;
    return value_at(row, column)->data;
}

size_t coax_sql_column(coax_sql_row row, const char *name) {
    size_t column = 0;
    while (column < row.columns && strcmp(row.names[column], name) != 0) column++;
    return column;
}
