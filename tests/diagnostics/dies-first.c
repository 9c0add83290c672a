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

co_async void drain(coax_channel(int) channel);

co_async void less_directly(struct { char *text; } *owner, int count) {
    coax_task *tasks[3];
    co_scope {
        for (int i = 0; i < count; i++) {
            coax_channel(int) channel = coax_channel_new(int, 1);
            co_defer coax_channel_free(channel);
            co_defer free(owner->text);
            co_spawn drain(channel);
            co_spawn fill(owner->text);
            tasks[i] = co_task(look(&i));
        }
    }
    co_await coax_join(tasks[0]);
}

void runs_the_loop_too_late(coax_scope *scope) {
    {
        int result;
        coax_start(scope, co_task(result = get(1)));
        free(NULL);
    }
    coax_run(co_task(rest()));
}
