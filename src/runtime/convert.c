/* The assignment in `r = co_spawn f(x)` when it happens later, and the two arithmetic types differ.
 * A file of its own, so that only such programs link its floating point. */
#include <coax/abi.h>

#include <stdbool.h>

#define SIGNED_TYPES(X)                                                                            \
    X(COAX__CHAR, char)                                                                            \
    X(COAX__SIGNED_CHAR, signed char)                                                              \
    X(COAX__SHORT, short)                                                                          \
    X(COAX__INT, int)                                                                              \
    X(COAX__LONG, long)                                                                            \
    X(COAX__LONG_LONG, long long)
#define UNSIGNED_TYPES(X)                                                                          \
    X(COAX__BOOL, bool)                                                                            \
    X(COAX__UNSIGNED_CHAR, unsigned char)                                                          \
    X(COAX__UNSIGNED_SHORT, unsigned short)                                                        \
    X(COAX__UNSIGNED, unsigned)                                                                    \
    X(COAX__UNSIGNED_LONG, unsigned long)                                                          \
    X(COAX__UNSIGNED_LONG_LONG, unsigned long long)
#define REAL_TYPES(X)                                                                              \
    X(COAX__FLOAT, float)                                                                          \
    X(COAX__DOUBLE, double)                                                                        \
    X(COAX__LONG_DOUBLE, long double)

#define STORE_CASE(code, type)                                                                     \
    case code:                                                                                     \
        *(type *)to = (type)value;                                                                 \
        break;
#define STORE_FUNCTION(name, wide_type)                                                            \
    static void name(void *to, int to_type, wide_type value) {                                     \
        switch (to_type) {                                                                         \
            SIGNED_TYPES(STORE_CASE) UNSIGNED_TYPES(STORE_CASE) REAL_TYPES(STORE_CASE)             \
        }                                                                                          \
    }
STORE_FUNCTION(store_signed, long long)
STORE_FUNCTION(store_unsigned, unsigned long long)
STORE_FUNCTION(store_real, long double)

#define LOAD_CASE(code, type, store)                                                               \
    case code: {                                                                                   \
        type value;                                                                                \
        __builtin_memcpy(&value, from, sizeof value);                                              \
        store(to, to_type, value);                                                                 \
        break;                                                                                     \
    }
#define LOAD_SIGNED(code, type) LOAD_CASE(code, type, store_signed)
#define LOAD_UNSIGNED(code, type) LOAD_CASE(code, type, store_unsigned)
#define LOAD_REAL(code, type) LOAD_CASE(code, type, store_real)

void coax__convert(void *to, int to_type, const void *from, int from_type) {
    switch (from_type) {
        SIGNED_TYPES(LOAD_SIGNED) UNSIGNED_TYPES(LOAD_UNSIGNED) REAL_TYPES(LOAD_REAL)
    }
}
