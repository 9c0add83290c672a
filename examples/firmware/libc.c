/* The little of a C library that this firmware needs, so that it links none. */
#include "board.h"

void *memmove(void *to, const void *from, size_t size) {
    char *target = to;
    const char *source = from;
    if ((uintptr_t)to < (uintptr_t)from)
        while (size--) *target++ = *source++;
    else
        while (size--) target[size] = source[size];
    return to;
}

void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    const char *source = from;
    for (char *target = to; size--;) *target++ = *source++;
    return to;
}

void *memset(void *to, int value, size_t size) {
    for (char *target = to; size--;) *target++ = (char)value;
    return to;
}

struct output {
    char *next, *end;
};

static void put(struct output *output, char character) {
    if (output->next < output->end) *output->next++ = character;
}

static void put_number(struct output *output, unsigned number) {
    if (number >= 10) put_number(output, number / 10);
    put(output, (char)('0' + number % 10));
}

size_t format_text(char *text, size_t size, const char *format, va_list arguments) {
    struct output output = {text, text + size};
    for (; *format; format++) {
        if (*format != '%') {
            put(&output, *format);
        } else if (*++format == 's') {
            for (const char *at = va_arg(arguments, const char *); *at; at++) put(&output, *at);
        } else if (*format == 'd') {
            int number = va_arg(arguments, int);
            if (number < 0) put(&output, '-');
            put_number(&output, number < 0 ? 0U - (unsigned)number : (unsigned)number);
        } else {
            put_number(&output, va_arg(arguments, unsigned));
        }
    }
    return (size_t)(output.next - text);
}
