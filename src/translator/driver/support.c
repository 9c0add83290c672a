#include "support.h"

#include "system.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void driver_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("coaxcc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* Chained, so that a leak checker still finds the translator's leaks among them. */
static struct allocation {
    struct allocation *previous;
    max_align_t bytes[];
} *volatile newest_allocation;

void *driver_allocate(size_t size) {
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation) driver_fail("out of memory");
    allocation->previous = newest_allocation;
    newest_allocation = allocation;
    return allocation->bytes;
}

char *driver_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = driver_allocate(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void words_add(struct words *words, const char *word) {
    if (words->count + 1 >= words->capacity) {
        words->capacity = 2 * words->capacity + 32;
        const char **items = driver_allocate(words->capacity * sizeof *items);
        for (size_t i = 0; i < words->count; i++) items[i] = words->items[i];
        words->items = items;
    }
    words->items[words->count++] = word;
}

void words_extend(struct words *words, const char *const *items, size_t count) {
    for (size_t i = 0; i < count; i++) words_add(words, items[i]);
}

/* Returns the end of the word in `text`. */
static const char *unquote_word(const char *text, char *out) {
    char quote = 0;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1]) *out++ = *++text;
        else if (*text == quote) quote = 0;
        else if (!quote && (*text == '"' || *text == '\'')) quote = *text;
        else *out++ = *text;
    }
    return text;
}

bool words_equal(const struct words *one, const struct words *other) {
    if (one->count != other->count) return false;
    for (size_t i = 0; i < one->count; i++)
        if (strcmp(one->items[i], other->items[i]) != 0) return false;
    return true;
}

void words_split(struct words *words, const char *text) {
    char *out = driver_allocate(strlen(text) + 1);
    for (;;) {
        while (isspace((unsigned char)*text)) text++;
        if (!*text) return;
        text = unquote_word(text, out);
        words_add(words, out);
        out += strlen(out) + 1;
    }
}

struct file_text file_read(const char *path) {
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0) driver_fail("%s: %s", path, strerror(errno));
    char *bytes = driver_allocate((size_t)status.st_size + 1);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    file_close(file, path);
    return (struct file_text){bytes, size};
}

void file_copy(FILE *from, FILE *to) {
    char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, from)) > 0;) fwrite(block, 1, size, to);
}

void file_close(FILE *file, const char *path) {
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed) driver_fail("%s: %s", path, strerror(errno));
}

bool file_is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_base(const char *path) {
    for (const char *separator; (separator = strpbrk(path, system_separators));)
        path = separator + 1;
    return path;
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot : path + strlen(path);
}

const char *path_without_extension(const char *path) {
    return driver_format("%.*s", (int)(path_extension(path) - path), path);
}
