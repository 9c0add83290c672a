#include "application.h"

#include <coax/board.h>

int main(void) {
    coax_use_arena(coax_arena, coax_arena_size);
    int result = 0;
    int error = coax_run(co_task(result = application()));
    if (!error && !result) return 0;
    coax_board_log("firmware failed: error %d", error ? error : result);
    return 1;
}
