/* Not API: macros that turn a list of up to 16 arguments into an array. */
#ifndef COAX_ABI_EACH_H
#define COAX_ABI_EACH_H

#define COAX__COUNT(...)                                                                           \
    COAX__17TH(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define COAX__17TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count

/* f, a, b  =>  f(a), f(b) */
#define COAX__EACH(f, ...) COAX__EACH_OF(COAX__COUNT(__VA_ARGS__), f, __VA_ARGS__)
#define COAX__EACH_OF(count, ...) COAX__EACH_PASTED(count, __VA_ARGS__)
#define COAX__EACH_PASTED(count, ...) COAX__EACH_##count(__VA_ARGS__)
#define COAX__EACH_1(f, x) f(x)
#define COAX__EACH_2(f, x, ...) f(x), COAX__EACH_1(f, __VA_ARGS__)
#define COAX__EACH_3(f, x, ...) f(x), COAX__EACH_2(f, __VA_ARGS__)
#define COAX__EACH_4(f, x, ...) f(x), COAX__EACH_3(f, __VA_ARGS__)
#define COAX__EACH_5(f, x, ...) f(x), COAX__EACH_4(f, __VA_ARGS__)
#define COAX__EACH_6(f, x, ...) f(x), COAX__EACH_5(f, __VA_ARGS__)
#define COAX__EACH_7(f, x, ...) f(x), COAX__EACH_6(f, __VA_ARGS__)
#define COAX__EACH_8(f, x, ...) f(x), COAX__EACH_7(f, __VA_ARGS__)
#define COAX__EACH_9(f, x, ...) f(x), COAX__EACH_8(f, __VA_ARGS__)
#define COAX__EACH_10(f, x, ...) f(x), COAX__EACH_9(f, __VA_ARGS__)
#define COAX__EACH_11(f, x, ...) f(x), COAX__EACH_10(f, __VA_ARGS__)
#define COAX__EACH_12(f, x, ...) f(x), COAX__EACH_11(f, __VA_ARGS__)
#define COAX__EACH_13(f, x, ...) f(x), COAX__EACH_12(f, __VA_ARGS__)
#define COAX__EACH_14(f, x, ...) f(x), COAX__EACH_13(f, __VA_ARGS__)
#define COAX__EACH_15(f, x, ...) f(x), COAX__EACH_14(f, __VA_ARGS__)
#define COAX__EACH_16(f, x, ...) f(x), COAX__EACH_15(f, __VA_ARGS__)

#endif
