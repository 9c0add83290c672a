/* Strings, lists of strings and whole files. Memory lasts until the process ends, and any failure
 * here ends it. */
#ifndef COAX_DRIVER_SUPPORT_H
#define COAX_DRIVER_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define DRIVER_COUNT(array) (sizeof(array) / sizeof *(array))

__attribute__((format(printf, 1, 2))) _Noreturn void driver_fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) char *driver_format(const char *format, ...);
void *driver_allocate(size_t size); /* zeroed */

/* Starts zeroed. Once it has an item, items[count] is NULL. */
struct words {
    const char **items;
    size_t count, capacity;
};

void words_add(struct words *words, const char *word);
void words_extend(struct words *words, const char *const *items, size_t count);
#define WORDS_ADD(words, ...)                                                                      \
    words_extend(words, (const char *[]){__VA_ARGS__},                                             \
                 DRIVER_COUNT(((const char *[]){__VA_ARGS__})))

/* Splits at white space, with quotes and backslashes as in gcc's response files. */
void words_split(struct words *words, const char *text);
bool words_equal(const struct words *one, const struct words *other);

struct file_text {
    const char *bytes; /* with a NUL after the last */
    size_t size;
};

struct file_text file_read(const char *path);
void file_copy(FILE *from, FILE *to);
void file_close(FILE *file, const char *path);
bool file_is_regular(const char *path);

const char *path_base(const char *path);      /* "d/a.c" gives "a.c" */
const char *path_extension(const char *path); /* ".c", or "" */
const char *path_without_extension(const char *path);

#endif
