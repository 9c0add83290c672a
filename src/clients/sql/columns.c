/* Reading the columns of a row. */
#include "clients/sql/numbers.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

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
