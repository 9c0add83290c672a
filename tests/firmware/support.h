/* For test programs that run on the board. */
#ifndef COAX_TESTS_FIRMWARE_SUPPORT_H
#define COAX_TESTS_FIRMWARE_SUPPORT_H

#include "board.h"

#include <coax.h>
#include <coax/board.h>

#include <errno.h>
#include <stdbool.h>

#define CHECK(condition) check((condition) != 0, #condition, __LINE__)

static inline void check(bool holds, const char *text, int line) {
    if (holds) return;
    coax_board_log("line %d: not true: %s", line, text);
    board_exit(1);
}

enum { STORE_SIZE = 14700 };

static size_t bytes_given __attribute__((unused));

/* As the out-of-memory handler, gives just what is asked for, and so measures the need. */
static inline void give_on_demand(size_t size) {
    static _Alignas(8) char store[STORE_SIZE];
    CHECK(bytes_given + size <= sizeof store);
    coax_use_arena(store + bytes_given, size);
    bytes_given += size;
}

#endif
