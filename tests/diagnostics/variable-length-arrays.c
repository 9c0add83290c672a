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

co_async void across_the_wait_of_a_scope(int size) {
    co_scope {
        co_spawn rest();
        char buffer[size];
        co_defer plain(buffer[0]);
    }
}
