/* Buffered output to a descriptor that takes no lock and no heap, so signal handlers can use it. */
#ifndef COAX_DEBUG_TEXT_H
#define COAX_DEBUG_TEXT_H

#include <stddef.h>
#include <stdint.h>

struct coax__text {
    int descriptor;
    char *bytes; /* the caller's; written out whenever they are full */
    size_t capacity, size;
};

/* Knows %s, %d, %zu and %p. */
__attribute__((format(printf, 2, 3))) void coax__print(struct coax__text *text, const char *format,
                                                       ...);

/* As the inside of a JSON string: escaped, and with U+FFFD for what is not UTF-8. */
void coax__print_escaped(struct coax__text *text, const char *string);

/* Such as "250.0 ms" or "3600.0 s". */
void coax__print_duration(struct coax__text *text, int64_t ns);

void coax__flush_text(struct coax__text *text);

#endif
