#include "answer.h"

#include <stdio.h>

co_async int main(void) {
    printf("%d\n", co_await answer());
    return 0;
}
