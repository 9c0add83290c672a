#include "clients/sql/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); }

static void leave_c_locale(locale_t previous) { freelocale(uselocale(previous)); }

size_t coax__sql_format_number(char text[SQL_NUMBER_SIZE], coax_sql_value number) {
    if (number.type == COAX_SQL_INTEGER)
        return snprintf(text, SQL_NUMBER_SIZE, "%" PRId64, number.integer);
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
