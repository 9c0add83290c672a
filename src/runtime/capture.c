/* Making a lazy task. Running one is elsewhere, since that links the scheduler. */
#include "runtime/loop.h"
#include "runtime/task.h"

/* A function that finds the stack too deep writes nothing in its context, and reads as far as
 * `scratch`. Firmware has no flash to spare for the rest. */
enum {
    CAPTURING_SIZE =
        COAX__FAVOURS_SPEED ? sizeof(coax__context) : offsetof(coax__context, scratch_size)
};
_Alignas(coax__context) const uintptr_t
    coax__capturing_words[CAPTURING_SIZE / sizeof(uintptr_t)] __asm__("coax__capturing") = {
        UINTPTR_MAX};

void *coax__capture_frame(size_t frame_size) {
    COAX__NOTE_BLOCK("capture", sizeof(coax_task));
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
