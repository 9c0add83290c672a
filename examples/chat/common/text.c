#define _GNU_SOURCE
#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#define REPEAT_PAUSE (10 * COAX_SECOND)

enum { REPORT_SIZE = 768 };

/* The size of the control character that begins at an offset, or 0. */
static size_t control_size(coax_view text, size_t offset) {
    const unsigned char *c = (const unsigned char *)text.data + offset;
    size_t left = text.size - offset;
    if (c[0] < ' ' || c[0] == 0x7f) return 1;
    if (left >= 2 && c[0] == 0xc2 && c[1] <= 0x9f) return 2; /* U+0080 to U+009F */
    if (left < 3 || c[0] != 0xe2) return 0;
    if (c[1] == 0x80 && c[2] >= 0xa8 && c[2] <= 0xae) return 3;  /* U+2028 to U+202E */
    return c[1] == 0x81 && c[2] >= 0xa6 && c[2] <= 0xa9 ? 3 : 0; /* U+2066 to U+2069 */
}

bool has_controls(coax_view text) {
    for (size_t i = 0; i < text.size; i++)
        if (control_size(text, i)) return true;
    return false;
}

void put_safely(FILE *file, coax_view text) {
    for (size_t i = 0; i < text.size;) {
        size_t end = i + control_size(text, i);
        if (end == i) fputc(text.data[i++], file);
        while (i < end) fprintf(file, "\\x%02x", (unsigned char)text.data[i++]);
    }
}

void report(const char *format, ...) {
    static _Thread_local char last[REPORT_SIZE];
    static _Thread_local int64_t repeat_at;
    char line[REPORT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (coax_now() < repeat_at && strcmp(line, last) == 0) return;
    memcpy(last, line, sizeof last);
    repeat_at = coax_now() + REPEAT_PAUSE;

    flockfile(stderr);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    put_safely(stderr, (coax_view){line, strlen(line)});
    fputc('\n', stderr);
    funlockfile(stderr);
}

int explain(int error, const char *attempt, const char *subject) {
    if (error) report("cannot %s %s: %s", attempt, subject, coax_strerror(error));
    return error;
}
