/* Runs the example's tasks in an arena of each size from 0 up to the first that is enough, starting
 * the processor afresh each time. At whole words, the handler adds memory and the run must go on to
 * its proper end. */
#include "application.h"
#include "support.h"

enum { GUARD_SIZE = 64, GUARD = 0xa5, SIZE_MAX_TRIED = 5000, SPARE_SIZE = 5000, WORD = 8 };

/* Beyond the linker script's RAM, so a start leaves it alone. The emulator begins with zeros. */
#define SIZE (*(volatile size_t *)0x20008000)

static _Alignas(WORD) unsigned char memory[GUARD_SIZE + SIZE_MAX_TRIED + GUARD_SIZE];
static _Alignas(WORD) char spare[SPARE_SIZE];
static bool was_exhausted;

static void check_guards(void) {
    for (size_t i = 0; i < GUARD_SIZE; i++)
        CHECK(memory[i] == GUARD && memory[GUARD_SIZE + SIZE + i] == GUARD);
}

static void try_next_size(void) {
    check_guards();
    CHECK(++SIZE <= SIZE_MAX_TRIED);
    reset_handler();
}

static void on_exhaustion(size_t wanted) {
    CHECK(wanted && !was_exhausted);
    was_exhausted = true;
    if (SIZE % WORD) try_next_size();
    coax_use_arena(spare, sizeof spare);
}

int main(void) {
    for (size_t i = 0; i < GUARD_SIZE; i++) memory[i] = memory[GUARD_SIZE + SIZE + i] = GUARD;
    coax_use_arena(memory + GUARD_SIZE, SIZE);
    coax_set_memory_handler(on_exhaustion);
    int result = -1;
    CHECK(coax_run(co_task(result = application())) == 0 && result == 0);
    if (was_exhausted) try_next_size();
    check_guards();
    coax_board_log("enough: %u", (unsigned)SIZE);
    return 0;
}
