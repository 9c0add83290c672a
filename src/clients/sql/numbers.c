#include "clients/sql/numbers.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); }

static void leave_c_locale(locale_t previous) { freelocale(uselocale(previous)); }

/* snprintf would take longer than SQLite does to find the row. */
size_t coax__sql_format_integer(char *text, int64_t integer) {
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

/* Most reals are a few decimal digits. Both sides of the division are exact, so it rounds as strtod
 * would. Returns 0 for other reals, and for those that %g gives an exponent. */
static size_t format_short_decimal(char *text, double real) {
    if (FLT_EVAL_METHOD != 0 || real < 1e-4) return 0;
    for (int64_t scale = 1; real * (double)scale < 1e15; scale *= 10) {
        int64_t scaled = (int64_t)(real * (double)scale + 0.5);
        if ((double)scaled / (double)scale == real) {
            size_t point = coax__sql_format_integer(text, scaled / scale);
            if (scale == 1) return point;
            /* The 1 in front keeps the fraction's leading zeros, and gives way to the point. */
            size_t size = point + coax__sql_format_integer(text + point, scale + scaled % scale);
            text[point] = '.';
            return size;
        }
        if (scale > INT64_MAX / 10) break;
    }
    return 0;
}

size_t coax__sql_format_real(char *text, double real) {
    *text = '-';
    size_t size = format_short_decimal(text + (real < 0), real < 0 ? -real : real);
    if (size) return size + (real < 0);
    locale_t previous = enter_c_locale();
    co_defer leave_c_locale(previous);
    for (int digits = DBL_DIG;; digits++) {
        size = snprintf(text, SQL_NUMBER_SIZE, "%.*g", digits, real);
        if (digits == DBL_DECIMAL_DIG || strtod(text, NULL) == real) return size;
    }
}

double coax__sql_parse_real(const char *text) {
    locale_t previous = enter_c_locale();
    co_defer leave_c_locale(previous);
    return strtod(text, NULL);
}
