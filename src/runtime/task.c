/* The ways to run a lazy task on a loop. */
#include "runtime/task.h"

#include "runtime/frames.h"
#include "runtime/hooks.h"
#include "runtime/remote.h"
#include "runtime/scheduler.h"
#include "runtime/scope.h"
#include "runtime/spawn.h"

#include <coax/error.h>
#include <coax/task.h>

void coax__launch_task(coax_scope *scope, const coax_task *task) {
    struct coax__loop *loop = coax__this_loop();
    coax__start_child(&loop->cx, scope, (const char *)task->frame, task->frame_size, task->ending,
                      task->result);
    coax__nudge_host(loop);
}

void coax_start(coax_scope *scope, coax_task *task) {
    if (coax__is_remote(scope)) coax__refuse_remote_start();
    coax__launch_task(scope, task);
    coax__free_task(task);
}

void coax_detach(coax_task *task) {
    struct coax__loop *loop = coax__this_loop();
    if (!loop->detached.queue) {
        coax__init_scope(&loop->detached, COAX__PLAIN_SCOPE, &loop->ready);
        coax__add_root(loop, &loop->detached);
    }
    coax_start(&loop->detached, task);
}

int coax_run(coax_task *task) {
    struct coax__loop *loop = coax__this_loop();
    int error = loop->cx.scope ? -EDEADLK : COAX__HAS_IO ? coax__open_doorbell(loop) : 0;
    if (error) {
        coax__free_task(task);
        return error;
    }
    coax_scope root;
    coax__init_scope(&root, COAX__PLAIN_SCOPE, &loop->ready);
    coax_start(&root, task);
    if (COAX__HAS_THREADS && loop->run_offloaded) loop->run_offloaded(loop, &root);
    else coax__run_scope(loop, &root);
    return 0;
}

int coax__run_main(coax_task *task, const int *result, const char *program) {
    if (COAX__CAN_DEBUG) coax__on_main();
    int error = coax_run(task);
    if (!error && *result >= 0) return *result;
    coax__log("%s: %s", program, coax_strerror(error ? error : *result));
    return 1;
}

static char *finish_join(coax__context *cx, char *frame, coax__word value) {
    const struct coax__join_frame *join = (const void *)frame;
    coax__deliver_result(cx, join->ending, join->result, value);
    return coax__continue(cx, frame + sizeof *join, 0);
}

/* The task's frame joins the caller's stack by way of a bounce, so nothing else runs first. */
co_async int coax_join(coax_task *task) {
    static const coax__function function = {&coax__abi_1, "coax_join", __FILE__};
    static const coax__site site = {finish_join, &function, __LINE__, 0,
                                    sizeof(struct coax__join_frame)};
    coax__start_bounce(coax__cx);
    coax__copy_words(coax__spill(coax__cx, task->frame_size), (const char *)task->frame,
                     task->frame_size);
    struct coax__join_frame *join = coax__spill(coax__cx, sizeof *join);
    *join = (struct coax__join_frame){&site, task->ending, task->result};
    coax__free_task(task);
    return 0;
}
