#include "clients/sql/numbers.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); }

static void leave_c_locale(locale_t previous) { freelocale(uselocale(previous)); }

/* snprintf would take longer than SQLite does to find the row. */
size_t coax__sql_format_integer(char text[SQL_NUMBER_SIZE], int64_t integer) {
    uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    size_t size = 1 + (integer < 0);
    for (uint64_t power = 10; power <= magnitude; power *= 10) size++;
    char *digit = text + size;
    *text = '-';
    *digit = '\0';
    do *--digit = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    return size;
}

size_t coax__sql_format_number(char text[SQL_NUMBER_SIZE], coax_sql_value number) {
    if (number.type == COAX_SQL_INTEGER) return coax__sql_format_integer(text, number.integer);
    locale_t previous = enter_c_locale();
    co_defer leave_c_locale(previous);
    for (int digits = DBL_DIG;; digits++) {
        int size = snprintf(text, SQL_NUMBER_SIZE, "%.*g", digits, number.real);
        if (digits == DBL_DECIMAL_DIG || strtod(text, NULL) == number.real) return size;
    }
}

double coax__sql_parse_real(const char *text) {
    locale_t previous = enter_c_locale();
    co_defer leave_c_locale(previous);
    return strtod(text, NULL);
}
