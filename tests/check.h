/* Assertions for the C tests. A failed one names its place and ends the test. */
#ifndef COAX_TESTS_CHECK_H
#define COAX_TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_true((condition) != 0, #condition, __FILE__, __LINE__)
#define CHECK_EQ(expected, actual)                                                                 \
    check_equal((long long)(expected), (long long)(actual), #actual, __FILE__, __LINE__)
#define CHECK_TEXT(expected, actual) check_text(expected, actual, #actual, __FILE__, __LINE__)

static inline void check_true(int holds, const char *text, const char *file, int line) {
    if (holds) return;
    (void)fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
    abort();
}

static inline void check_equal(long long expected, long long actual, const char *text,
                               const char *file, int line) {
    if (expected == actual) return;
    (void)fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, text, actual, expected);
    abort();
}

static inline void check_text(const char *expected, const char *actual, const char *text,
                              const char *file, int line) {
    if (strcmp(expected, actual) == 0) return;
    (void)fprintf(stderr, "%s:%d: %s is \"%s\", not \"%s\"\n", file, line, text, actual, expected);
    abort();
}

#endif
