#include "prelude.h"

int (*global)(int) = get;

struct table {
    int id;
    co_async int (*run)(int);
} tables[] = {{1, get}, {2, plain}, [5].run = plain};

void subscribe(int (*callback)(int));

int (*choose(int which))(int) {
    co_async int (*pointer)(int) = plain;
    pointer = which ? get : numbers;
    subscribe(pointer);
    subscribe((int (*)(int))get);
    return &get;
}

int get(int key);
