/* Making a lazy task. Running one is elsewhere, since that links the scheduler. */
#include "runtime/loop.h"
#include "runtime/task.h"

/* Never written, so all threads share it. */
coax__context coax__capturing = {.stack_limit = UINTPTR_MAX};

void *coax__capture_frame(size_t frame_size) {
    coax_task *task = coax__allocate(sizeof *task + frame_size, _Alignof(coax_task));
    task->stepper = NULL;
    task->frame_size = frame_size;
    coax__this_loop()->captured = task;
    return task->frame;
}

coax_task *coax__captured_task(const coax__ending *ending, void *result) {
    coax_task *task = coax__thread_loop->captured;
    coax__thread_loop->captured = NULL;
    task->ending = ending;
    task->result = result;
    return task;
}

void coax__free_task(coax_task *task) { coax__release(task, sizeof *task + task->frame_size); }
