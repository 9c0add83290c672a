#include "debug/text.h"

#include <coax/clock.h>

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <unistd.h>

void coax__flush_text(struct coax__text *text) {
    int saved_errno = errno;
    for (size_t done = 0; done < text->size;) {
        ptrdiff_t written = write(text->descriptor, text->bytes + done, text->size - done);
        if (written > 0) done += (size_t)written;
        else if (!written || errno != EINTR) break;
    }
    text->size = 0;
    errno = saved_errno;
}

static void put(struct coax__text *text, char byte) {
    if (text->size == text->capacity) coax__flush_text(text);
    text->bytes[text->size++] = byte;
}

static void put_string(struct coax__text *text, const char *string) {
    while (*string) put(text, *string++);
}

static void put_number(struct coax__text *text, uint64_t number, unsigned base) {
    if (number >= base) put_number(text, number / base, base);
    put(text, "0123456789abcdef"[number % base]);
}

static void put_signed(struct coax__text *text, int64_t number) {
    if (number < 0) put(text, '-');
    put_number(text, (uint64_t)(number < 0 ? -number : number), 10);
}

void coax__print(struct coax__text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%') {
            put(text, *format);
        } else if (*++format == 's') {
            put_string(text, va_arg(arguments, const char *));
        } else if (*format == 'd') {
            put_signed(text, va_arg(arguments, int));
        } else if (*format == 'p') {
            put_string(text, "0x");
            put_number(text, (uintptr_t)va_arg(arguments, void *), 16);
        } else {
            put_number(text, va_arg(arguments, size_t), 10);
            format++;
        }
    }
    va_end(arguments);
}

/* The length of the well-formed UTF-8 sequence that starts here, or 0: RFC 3629, section 4. */
static size_t sequence_length(const unsigned char *bytes) {
    unsigned first = bytes[0];
    if (first < 0x80) return 1;
    if (first < 0xc2 || first > 0xf4) return 0;
    size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    unsigned lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < lowest || bytes[1] > highest) return 0;
    for (size_t at = 2; at < length; at++)
        if ((bytes[at] & 0xc0) != 0x80) return 0;
    return length;
}

void coax__print_escaped(struct coax__text *text, const char *string) {
    for (const unsigned char *next = (const unsigned char *)string; *next;) {
        size_t length = sequence_length(next);
        if (!length) {
            put_string(text, "\\ufffd");
            next++;
        } else if (*next < ' ' || *next == 0x7f) {
            put_string(text, *next < 16 ? "\\u000" : "\\u00");
            put_number(text, *next++, 16);
        } else {
            if (*next == '"' || *next == '\\') put(text, '\\');
            while (length--) put(text, (char)*next++);
        }
    }
}

void coax__print_duration(struct coax__text *text, int64_t ns) {
    bool is_short = ns < COAX_SECOND;
    int64_t tenths = ns < 0 ? 0 : ns / ((is_short ? COAX_MILLISECOND : COAX_SECOND) / 10);
    put_signed(text, tenths / 10);
    coax__print(text, ".%d %s", (int)(tenths % 10), is_short ? "ms" : "s");
}
