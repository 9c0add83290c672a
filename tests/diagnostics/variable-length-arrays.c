#include "prelude.h"

co_async int holds_one(int size) {
    char buffer[size];
    co_try co_await fill(buffer);
    return co_await fill(buffer);
}

co_generator int names_one(int size) {
    typedef char row[size];
    co_yield sizeof(row);
}
