/* A thread's I/O: its back end, and what its streams share. */
#ifndef COAX_IO_DRIVER_H
#define COAX_IO_DRIVER_H

#include "backend/backend.h"
#include "io/background.h"
#include "io/buffer.h"
#include "io/exit.h"
#include "runtime/loop.h"

#define COAX__CLOSE_TIMEOUT_NS (5 * COAX_SECOND)

struct coax__io {
    struct coax__driver driver;
    struct coax__backend *backend;
    uint16_t loop_id;
    int process_id;
    bool is_ending; /* no task will run again */
    size_t sends_in_flight;
    size_t requests_unanswered; /* of those that the back end delivered in this turn */
    coax__link held_streams;    /* whose output goes out when the turn ends */
    coax_waitlist batch;        /* tasks whose writes the next wait submits */
    struct coax__buffer_cache buffers;
    struct coax__exit_duty exit_duty;
    struct coax__background background;
};

/* Starts this thread's I/O unless it has started. Returns 0 or an error. */
int coax__start_io(void);

/* Does what is due before the loop sleeps, and returns how late it may sleep: 0 if not at all. */
int64_t coax__prepare_wait(struct coax__io *io, int64_t deadline);

static inline struct coax__io *coax__this_io(void) {
    return (struct coax__io *)coax__thread_loop->driver;
}

static inline struct coax__backend *coax__this_backend(void) { return coax__this_io()->backend; }

/* A buffer of COAX__SCRATCH_SIZE, to be used before the next await. */
static inline struct coax__buffer *coax__scratch_buffer(void) {
    struct coax__buffer_cache *cache = &coax__this_io()->buffers;
    if (!cache->scratch) cache->scratch = coax__new_buffer(COAX__SCRATCH_SIZE);
    return cache->scratch;
}

/* Small objects, from the thread's pool. */
static inline void *coax__take_block(size_t size) {
    return coax__take(&coax__thread_loop->cx, size, sizeof(int64_t));
}

static inline void coax__give_block(void *block, size_t size) {
    coax__give(&coax__thread_loop->cx, block, size, sizeof(int64_t));
}

/* A handle's memory lasts until its last user has gone. A call that may suspend counts as one, so
 * that it can find out afterwards that the handle was closed. */

static inline struct coax__handle coax__new_handle(int descriptor, enum coax__kind kind) {
    return (struct coax__handle){
        .descriptor = descriptor, .users = 1, .loop_id = coax__this_io()->loop_id, .kind = kind};
}

COAX__COLD _Noreturn void coax__abort_foreign_use(void);

static inline void coax__check_loop(const struct coax__handle *handle) {
    if (!coax__thread_loop || !coax__this_io() || coax__this_io()->loop_id != handle->loop_id)
        coax__abort_foreign_use();
}

static inline void coax__add_user(struct coax__handle *handle) {
    coax__check_loop(handle);
    handle->users++;
}

/* Returns whether that was the last. */
static inline bool coax__remove_user(struct coax__handle *handle) { return --handle->users == 0; }

/* What a call gives after a suspension. A close outranks even a cancellation, after which the
 * caller might try again. */
static inline int coax__unless_closed(const struct coax__handle *handle, int result) {
    return handle->closed ? -EBADF : result;
}

static inline co_async int coax__checkpoint(const struct coax__handle *handle) {
    return coax__unless_closed(handle, co_await coax_checkpoint());
}

/* Moving many bytes uses up a task's turn as many operations would. */
static inline void coax__charge_for(size_t bytes) {
    enum { BYTES_PER_OPERATION = 4096 };
    coax__thread_loop->cx.fuel -= (int)(bytes / BYTES_PER_OPERATION);
}

/* Marks the handle closed and turns its waiters away. */
void coax__begin_closing(struct coax__handle *handle);

void coax__detach(struct coax__handle *handle);

/* Detaches the handle and closes its descriptor, unless that has been done. */
void coax__close_descriptor(struct coax__handle *handle);

#endif
