/* Reading what a statement gives: any number of results, each with rows or a count. */
#include "clients/mysql/connection.h"

#include "clients/sql/numbers.h"

#include <stdio.h>
#include <stdlib.h>

enum { BINARY_CHARSET = 63 };

static coax_sql_type type_of(const MYSQL_FIELD *field) {
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT: return COAX_SQL_INTEGER;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE: return COAX_SQL_REAL;
    case MYSQL_TYPE_VARCHAR:
    case MYSQL_TYPE_VAR_STRING:
    case MYSQL_TYPE_STRING:
    case MYSQL_TYPE_TINY_BLOB:
    case MYSQL_TYPE_BLOB:
    case MYSQL_TYPE_MEDIUM_BLOB:
    case MYSQL_TYPE_LONG_BLOB:
    case MYSQL_TYPE_GEOMETRY:
        return field->charsetnr == BINARY_CHARSET ? COAX_SQL_BLOB : COAX_SQL_TEXT;
    default: return COAX_SQL_TEXT;
    }
}

/* A FLOAT comes by way of text, or else 1.1 would read as 1.10000002384. */
static enum enum_field_types fetched_as(const MYSQL_FIELD *field) {
    if (field->type == MYSQL_TYPE_DOUBLE) return MYSQL_TYPE_DOUBLE;
    bool is_integer = type_of(field) == COAX_SQL_INTEGER && field->type != MYSQL_TYPE_BIT;
    return is_integer ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_STRING;
}

/* Values */

/* One that is too large for an integer stays exact, as text. */
static int add_unsigned(struct sql_rows *rows, uint64_t number) {
    if (number <= INT64_MAX) return coax__sql_add_value(rows, coax_sql_value_of((int64_t)number));
    char text[sizeof "18446744073709551615"];
    (void)snprintf(text, sizeof text, "%llu", (unsigned long long)number);
    return coax__sql_add_value(rows, coax_sql_value_of(text));
}

static uint64_t from_big_endian(const char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) number = number << 8 | (unsigned char)bytes[i];
    return number;
}

/* The text of a number ends in a NUL. */
static int add_bytes(struct sql_rows *rows, const MYSQL_FIELD *field, const char *data,
                     size_t size) {
    coax_sql_value value = coax_sql_chars(data, size);
    coax_sql_type type = data ? type_of(field) : COAX_SQL_NULL;
    if (type == COAX_SQL_REAL) value.real = coax__sql_parse_real(data);
    if (type == COAX_SQL_INTEGER) {
        if (field->type == MYSQL_TYPE_BIT) return add_unsigned(rows, from_big_endian(data, size));
        if (data[0] != '-') return add_unsigned(rows, strtoull(data, NULL, 10));
        value.integer = strtoll(data, NULL, 10);
    }
    value.type = type;
    return coax__sql_add_value(rows, value);
}

/* Only text and blobs are this long. */
static int add_long_cell(struct connection *self, unsigned column, struct sql_rows *rows) {
    unsigned long size = self->cells[column].size;
    char *bytes = coax__sql_add_unwritten(rows, type_of(&self->fields[column]), size);
    if (!bytes) return -ENOMEM;
    MYSQL_BIND bind = {.buffer_type = MYSQL_TYPE_STRING, .buffer = bytes, .buffer_length = size};
    mysql_stmt_fetch_column(self->prepared, &bind, column, 0);
    return 0;
}

static int add_cell(struct connection *self, unsigned column, struct sql_rows *rows) {
    const MYSQL_FIELD *field = &self->fields[column];
    const struct cell *cell = &self->cells[column];
    if (cell->is_null) return add_bytes(rows, field, NULL, 0);
    switch (fetched_as(field)) {
    case MYSQL_TYPE_DOUBLE: return coax__sql_add_value(rows, coax_sql_value_of(cell->real));
    case MYSQL_TYPE_LONGLONG:
        if (field->flags & UNSIGNED_FLAG) return add_unsigned(rows, (uint64_t)cell->integer);
        return coax__sql_add_value(rows, coax_sql_value_of(cell->integer));
    default:
        if (cell->size >= sizeof cell->text) return add_long_cell(self, column, rows);
        return add_bytes(rows, field, cell->text, cell->size);
    }
}

/* Returns 0, SQL_MORE_ROWS or -ENOMEM. */
static int add_row(struct connection *self, void *destination) {
    struct sql_rows *rows = destination;
    if (!rows) return 0;
    co_try coax__sql_add_row(rows);
    const unsigned long *sizes = self->prepared ? NULL : mysql_fetch_lengths(self->text_result);
    for (unsigned i = 0; i < self->columns; i++) {
        if (sizes) co_try add_bytes(rows, &self->fields[i], self->text_row[i], sizes[i]);
        else co_try add_cell(self, i, rows);
    }
    rows->affected += self->changes_rows;
    return coax__sql_is_full(rows) ? SQL_MORE_ROWS : 0;
}

/* Results */

static int bind_cells(struct connection *self) {
    if (self->cell_count < self->columns) {
        struct cell *cells = realloc(self->cells, self->columns * sizeof *cells);
        if (!cells) return -ENOMEM;
        self->cells = cells;
        self->cell_count = self->columns;
    }
    MYSQL_BIND *binds = malloc(self->columns * sizeof *binds);
    if (!binds) return -ENOMEM;
    co_defer free(binds);
    for (unsigned i = 0; i < self->columns; i++) {
        struct cell *cell = &self->cells[i];
        binds[i] = (MYSQL_BIND){.buffer_type = fetched_as(&self->fields[i]),
                                .is_unsigned = !!(self->fields[i].flags & UNSIGNED_FLAG),
                                .buffer = cell->text,
                                .buffer_length = sizeof cell->text,
                                .length = &cell->size,
                                .is_null = &cell->is_null};
    }
    return mysql_stmt_bind_result(self->prepared, binds) ? -ENOMEM : 0;
}

static int begin_rows(struct connection *self, struct sql_rows *rows) {
    if (self->prepared) {
        self->fields = mariadb_stmt_fetch_fields(self->prepared);
        co_try bind_cells(self);
    } else {
        self->text_result = mysql_use_result(self->handle);
        if (!self->text_result) return -ENOMEM;
        self->fields = mysql_fetch_fields(self->text_result);
    }
    if (!self->result_count++ && rows)
        for (unsigned i = 0; i < self->columns; i++)
            co_try coax__sql_add_column(rows, self->fields[i].name, self->columns);
    coax__mysql_start(self, CALL_FETCH);
    return 0;
}

static void end_call(struct connection *self) {
    mysql_free_result(self->text_result);
    self->text_result = NULL;
    self->call = CALL_NONE;
}

static void end_result(struct connection *self) {
    end_call(self);
    if (mysql_more_results(self->handle)) coax__mysql_start(self, CALL_NEXT_RESULT);
}

static int begin_result(struct connection *self, struct sql_rows *rows) {
    self->columns = mysql_field_count(self->handle);
    if (self->columns) return begin_rows(self, rows);
    if (rows) {
        rows->affected = (int64_t)mysql_affected_rows(self->handle);
        rows->insert_id = (int64_t)mysql_insert_id(self->handle);
    }
    end_result(self);
    return 0;
}

/* Deals with the outcome of the call that has returned. */
static int advance(struct connection *self, struct sql_rows *rows, coax_sql_error *error) {
    int result = 0;
    if (self->outcome == MYSQL_NO_DATA) {
        end_result(self);
    } else if (self->outcome && self->outcome != MYSQL_DATA_TRUNCATED) {
        result = coax__mysql_fail(self->handle, self->prepared, error);
        end_call(self);
        return result;
    } else if (self->call == CALL_FETCH) {
        result = coax__mysql_take_rows(self, add_row, self->result_count == 1 ? rows : NULL);
    } else {
        result = begin_result(self, rows);
    }
    /* The rest of the result is still on its way, so the connection cannot go on. */
    if (result < 0) return coax__sql_fail(error, -ECONNRESET, "HY001", "out of memory");
    return result;
}

co_async int coax__mysql_read(struct connection *self, struct sql_rows *rows,
                              coax_sql_error *error) {
    for (int pass = 0; self->call != CALL_NONE; pass++) {
        if (self->waits_for) {
            if (rows && rows->is_streamed && rows->count) return SQL_MORE_ROWS;
            co_try co_await coax__mysql_finish(self);
            pass = 0;
        } else if (pass > 2) {
            co_try co_await coax_reschedule(); /* the server is faster than we are */
        }
        int result = advance(self, rows, error);
        if (result) return result;
    }
    if (!rows || self->result_count <= 1) return 0;
    return coax__sql_fail(error, -COAX_ESQL, "0A000",
                          "the procedure ran, but gave %zu sets of rows, and a query takes one",
                          self->result_count);
}
