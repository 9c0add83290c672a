#include "prelude.h"

co_async int look(const int *at);

co_async void spawns(void) {
    co_scope {
        for (int i = 0; i < 3; i++) {
            char buffer[8];
            int result;
            co_spawn look(&i);
            co_spawn fill(buffer + 1);
            result = co_spawn get(i);
            co_spawn look(&(int){i});
        }
        if (plain(1)) {
            char *block = malloc(8);
            co_defer free(block);
            co_spawn fill(block);
        }
    }
}

coax_task *returns_a_task(int local) { return co_task(look(&local)); }

void starts_a_task(coax_scope *scope) {
    int result;
    coax_start(scope, co_task(result = get(1)));
}

int keeps_a_task(void) {
    coax_task *task;
    {
        char buffer[8];
        task = co_task(fill(buffer));
    }
    return coax_run(task);
}
