#ifndef COAX_RUNTIME_TASK_H
#define COAX_RUNTIME_TASK_H

#include <coax/abi.h>

/* Comes from the allocator, not the pool, since it may be freed by another thread. */
struct coax_task {
    const coax__ending *ending;
    void *result;
    struct coax__stepper *stepper; /* set once coax_resume has started it */
    size_t frame_size;
    coax__word frame[]; /* the arguments, as a frame suspended at the function's entry */
};

/* What follows the frames of a task that runs inside another, by coax_join. */
struct __attribute__((may_alias, aligned(sizeof(coax__word)))) coax__join_frame {
    const coax__site *site;
    const coax__ending *ending;
    void *result;
};

/* Returns where the function that co_task is calling saves its arguments. */
void *coax__capture_frame(size_t frame_size);

/* Starts the task as a child of the scope, and leaves it to the caller to free. */
void coax__launch_task(coax_scope *scope, const coax_task *task);
void coax__free_task(coax_task *task);

#endif
