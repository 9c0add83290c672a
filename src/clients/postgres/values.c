/* Values to and from libpq. Integers and text go without a type, so that the server reads them as
 * whatever their place in the statement calls for: a date, a boolean, JSON. */
#include "clients/postgres/connection.h"
#include "clients/sql/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    BOOL = 16,
    BYTEA = 17,
    INT8 = 20,
    INT2 = 21,
    INT4 = 23,
    OID = 26,
    FLOAT4 = 700,
    FLOAT8 = 701,
    VARCHAR = 1043,
    UUID = 2950
};

/* The protocol's and the server's limits. */
enum { VALUES_MAX = 65535, VALUE_BYTES_MAX = 1000 * 1000 * 1000 };

static int check(const struct sql_statement *statement, coax_sql_error *error) {
    if (statement->count > VALUES_MAX)
        return coax__sql_fail(error, -EINVAL, "54000", "a statement takes at most %d values",
                              VALUES_MAX);
    size_t room = VALUE_BYTES_MAX;
    for (size_t i = 0; i < statement->count; i++) {
        coax_sql_value value = statement->values[i];
        if (value.type != COAX_SQL_TEXT && value.type != COAX_SQL_BLOB) continue;
        if (value.size > room)
            return coax__sql_fail(error, -EINVAL, "54000",
                                  "a statement's values take at most 1 GB");
        room -= value.size;
        if (value.type == COAX_SQL_TEXT && value.size && memchr(value.data, '\0', value.size))
            return coax__sql_fail(error, -COAX_ESQL, "22021",
                                  "$%zu holds a NUL, which PostgreSQL's text cannot", i + 1);
    }
    return 0;
}

static size_t text_size(coax_sql_value value) {
    if (value.type == COAX_SQL_TEXT) return value.size + 1;
    return value.type == COAX_SQL_INTEGER || value.type == COAX_SQL_REAL ? SQL_NUMBER_SIZE : 0;
}

Oid coax__pg_given_type(coax_sql_value value) {
    return value.type == COAX_SQL_BLOB ? BYTEA : value.type == COAX_SQL_REAL ? FLOAT8 : 0;
}

static void encode(struct pg_values *values, int i, coax_sql_value value, char *text) {
    bool is_blob = value.type == COAX_SQL_BLOB;
    values->types[i] = coax__pg_given_type(value);
    values->formats[i] = is_blob;
    values->sizes[i] = is_blob ? (int)value.size : 0;
    values->data[i] = text;
    switch (value.type) {
    case COAX_SQL_NULL: values->data[i] = NULL; break;
    case COAX_SQL_BLOB: values->data[i] = value.size ? value.data : ""; break;
    case COAX_SQL_TEXT:
        if (value.size) memcpy(text, value.data, value.size);
        text[value.size] = '\0';
        break;
    case COAX_SQL_INTEGER: coax__sql_format_integer(text, value.integer); break;
    case COAX_SQL_REAL: coax__sql_format_real(text, value.real); break;
    }
}

int coax__pg_encode(struct pg_values *values, const struct sql_statement *statement,
                    coax_sql_error *error) {
    co_try check(statement, error);
    size_t count = statement->count;
    size_t size = count * (sizeof(char *) + sizeof(Oid) + 2 * sizeof(int));
    for (size_t i = 0; i < count; i++) size += text_size(statement->values[i]);
    values->count = (int)count;
    values->data = malloc(size + 1);
    if (!values->data) return coax__sql_fail(error, -ENOMEM, "HY001", "out of memory");
    values->types = (Oid *)(values->data + count);
    values->sizes = (int *)(values->types + count);
    values->formats = values->sizes + count;
    char *text = (char *)(values->formats + count);
    for (int i = 0; i < values->count; i++) {
        encode(values, i, statement->values[i], text);
        text += text_size(statement->values[i]);
    }
    return 0;
}

static bool is_plain_integer(const char *text) {
    const char *digits = text + (*text == '-');
    return *digits == '0' ? strcmp(text, "0") == 0 : !digits[strspn(digits, "0123456789")];
}

static bool is_plain_uuid(const char *text) {
    const char *form = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (; *form && *text; form++, text++)
        if (!strchr(*form == 'x' ? "0123456789abcdef" : "-", *text)) return false;
    return *form == *text;
}

bool coax__pg_is_exact(const char *text, Oid type) {
    if (type == INT2 || type == INT4 || type == INT8) return is_plain_integer(text);
    /* Only a value that is stored gets the type varchar. One that is compared gets text. */
    return type == VARCHAR || (type == UUID && is_plain_uuid(text));
}

static int add_blob(struct sql_rows *rows, const char *escaped) {
    size_t size;
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)escaped, &size);
    if (!bytes) return -ENOMEM;
    co_defer PQfreemem(bytes);
    return coax__sql_add_value(rows, coax_sql_bytes(bytes, size));
}

static int add_value(struct sql_rows *rows, const PGresult *result, int row, int column) {
    if (PQgetisnull(result, row, column)) return coax__sql_add_value(rows, (coax_sql_value){0});
    coax_sql_value value =
        coax_sql_chars(PQgetvalue(result, row, column), PQgetlength(result, row, column));
    switch (PQftype(result, column)) {
    case BYTEA: return add_blob(rows, value.data);
    case BOOL: value = coax_sql_value_of(*value.data == 't'); break;
    case INT2:
    case INT4:
    case INT8:
    case OID:
        value.type = COAX_SQL_INTEGER;
        value.integer = strtoll(value.data, NULL, 10);
        break;
    case FLOAT4:
    case FLOAT8:
        value.type = COAX_SQL_REAL;
        value.real = coax__sql_parse_real(value.data);
        break;
    }
    return coax__sql_add_value(rows, value);
}

int coax__pg_decode(PGresult *result, struct sql_rows *rows) {
    int columns = PQnfields(result), count = PQntuples(result);
    for (int column = (int)rows->columns; count && column < columns; column++)
        co_try coax__sql_add_column(rows, PQfname(result, column), columns);
    for (int row = 0; row < count; row++) {
        co_try coax__sql_add_row(rows);
        for (int column = 0; column < columns; column++)
            co_try add_value(rows, result, row, column);
    }
    if (strncmp(PQcmdStatus(result), "SELECT", strlen("SELECT")) != 0)
        rows->affected = strtoll(PQcmdTuples(result), NULL, 10);
    return 0;
}
