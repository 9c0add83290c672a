#include "application.h"

#include <coax/board.h>

int main(void) {
    coax_use_arena(coax_arena, coax_arena_size);
    int result = 0;
    int error = coax_run(co_task(result = application()));
    return error || result;
}
