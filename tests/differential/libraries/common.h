/* What every driver includes first. These headers stay includes, so that each compiler reads them
 * its own way; everything after them is preprocessed and rewritten. */
#ifndef COMMON_H
#define COMMON_H

#include <alloca.h>
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void print_digest(const char *label, const void *data, size_t size) {
    uint64_t digest = 0;
    for (size_t i = 0; i < size; i++) digest = digest * 1000003 + ((const unsigned char *)data)[i];
    printf("%s: %zu bytes, %016llx\n", label, size, (unsigned long long)digest);
}

static inline unsigned random_below(unsigned limit) {
    static uint32_t state;
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

/* Gradients with some noise: compressible, but not trivially. */
static inline void paint(unsigned char *pixels, size_t size) {
    for (size_t i = 0; i < size; i++) pixels[i] = i % 4 * 50 + i / 23 + (random_below(9) == 0) * 40;
}

/* The contents last until the next call. */
static inline unsigned char *read_file(const char *path, int *size) {
    static unsigned char contents[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) abort();
    *size = (int)fread(contents, 1, sizeof contents, file);
    fclose(file);
    return contents;
}

#endif
