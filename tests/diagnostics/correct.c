#include "prelude.h"

/* Each of these is close to a mistake, and must draw nothing. */

co_async int look(const int *at);
int hash(const char *text);
void unlock(char *text);

co_async int safe_spawns(int parameter) {
    int results[3];
    co_scope {
        char in_the_scopes_block[8];
        co_defer free(NULL);
        for (int i = 0; i < 3; i++) {
            static int lasting;
            char buffer[8] = "";
            char *block = malloc(8);
            co_defer free(block);
            char *guarded = in_the_scopes_block;
            co_defer unlock(guarded);
            results[i] = co_spawn get(hash(buffer) + buffer[0] + (int)sizeof buffer);
            co_spawn look(&lasting);
            co_spawn look(&parameter);
            co_spawn fill(guarded);
            co_spawn fill(block);
            block = NULL;
            co_scope { co_spawn fill(buffer); }
        }
    }
    return results[0];
}

co_async void takes_a_permit(coax_semaphore *permits);

co_async int releasing_is_not_freeing(coax_semaphore *permits) {
    co_scope {
        for (int i = 0; i < 3; i++) {
            co_try co_await coax_semaphore_acquire(permits);
            co_defer coax_semaphore_release(permits);
            co_spawn takes_a_permit(permits);
        }
    }
    return 0;
}

int safe_tasks(void) {
    coax_task *task;
    {
        int local = 0;
        task = co_task(local = look(&local));
        coax_run(task);
    }
    return sizeof get(1) + sizeof co_await get(1);
}

co_async int loops_that_can_end(void) {
    for (;;) if (co_await get(1)) break;
    for (;;) {
        co_await rest();
        if (coax_cancelled()) break;
    }
    for (;;) co_try co_await get(1);
}

co_async void endless_on_purpose(void) {
    for (;;) (void)co_await coax_sleep(COAX_SECOND);
}

int jumps_that_pass_nothing(int which) {
    co_defer plain(1);
    if (which) goto out;
    switch (which) {
    case 0: {
        co_defer plain(2);
        break;
    }
    default: break;
    }
    co_for (int n, numbers(1)) if (n) goto out;
out:
    co_defer {
        for (;;) break;
        goto end;
    end:;
    }
    return 0;
}

int plain_code_may_use_anything(int size, ...) {
    char buffer[size];
    co_defer unlock(buffer);
    unlock(__builtin_alloca(8));
    return 0;
}

void (*stored)(void) = (void (*)(void))get;

co_async int set_by_a_defer(void) {
    int closed;
    {
        co_defer closed = co_await get(1);
        co_await rest();
    }
    return closed;
}

co_async int cancels_in_time(void) {
    co_scope {
        {
            co_defer coax_cancel(co_this_scope);
            co_spawn rest();
            co_try co_await get(1);
        }
    }
    return 0;
}

int starts_itself(coax_process **child, char **argv) {
    const char *fixed[] = {"true", NULL};
    return coax_process_start(child, argv + 1, NULL) + coax_process_start(child, fixed, NULL);
}

int runs_the_loop_while_they_live(coax_scope *scope) {
    int result;
    char buffer[8];
    coax_start(scope, co_task(result = get(1)));
    coax_start(scope, co_task(fill(buffer)));
    return coax_run(co_task(rest())) < 0 ? -1 : result;
}
