/* Joins the back end to the scheduler. */
#include "io/driver.h"

#include "io/stream/stream.h"
#include "io/system.h"
#include "runtime/scheduler.h"
#include "runtime/scope.h"

#include <unistd.h>

static int64_t time_until(int64_t deadline) {
    if (deadline == 0 || deadline == COAX_NEVER) return deadline;
    int64_t now = coax_now();
    return deadline > now ? deadline - now : 0;
}

/* Returns whether background tasks are ready, or may have set timers since the loop last looked. */
static __attribute__((noinline)) bool send_output(struct coax__io *io) {
    io->background.has_run = false;
    if (io->background.ready.head) coax__run_background(&io->background);
    coax__release_held_output(io);
    return io->background.ready.head || io->background.has_run;
}

COAX__INLINE int64_t prepare_wait(struct coax__io *io, int64_t deadline) {
    if ((io->background.scope.children || coax__has_entries(&io->held_streams)) && send_output(io))
        deadline = 0;
    int64_t trim_at = coax__trim_buffers(&io->buffers);
    if (deadline > trim_at) deadline = trim_at;
    return coax_has_waiters(&io->batch) || coax__thread_loop->ready.head ? 0 : deadline;
}

int64_t coax__prepare_wait(struct coax__io *io, int64_t deadline) {
    return prepare_wait(io, deadline);
}

static void end_turn(struct coax__driver *driver, int64_t deadline) {
    struct coax__io *io = (struct coax__io *)driver;
    deadline = prepare_wait(io, deadline);
    io->requests_unanswered = 0;
    io->backend->wait(io->backend, time_until(deadline));
    coax_wake_all(&io->batch, 0);
    /* A lone reply is cheaper to send directly. */
    if (io->requests_unanswered == 1 || !io->backend->batches_sends) io->requests_unanswered = 0;
}

void coax__finish_sending(void) {
    struct coax__io *io = coax__this_io();
    int64_t deadline = coax_now() + COAX__CLOSE_TIMEOUT_NS;
    io->is_ending = true;
    /* A host gives no more turns, and its loop may be gone. */
    if (coax__thread_loop->host) coax__thread_loop->host->is_parked = false;
    coax__release_held_output(io);
    for (int64_t left; io->sends_in_flight && (left = time_until(deadline));) {
        bool has_tasks = io->background.scope.children;
        /* Those may wait for a timer or for another thread, of which the back end knows nothing. */
        if (!io->background.ready.head)
            io->backend->wait(io->backend, has_tasks ? COAX_MILLISECOND : left);
        if (has_tasks) coax__poll(coax__thread_loop);
    }
    io->is_ending = false;
}

static void end_io(struct coax__driver *driver) {
    struct coax__io *io = (struct coax__io *)driver;
    /* A forked child that exits shares the back end with its parent, and must leave it alone. */
    if (io->process_id != getpid()) return;
    coax__forget_at_exit(&io->exit_duty);
    coax__finish_sending();
    io->is_ending = true;
    /* Tasks that are abandoned can still be woken, so their loop has to stay. */
    if (io->background.scope.children) coax__thread_loop->hand_stepped++;
    io->backend->close(io->backend);
    coax__empty_buffer_cache(&io->buffers);
    if (io->background.scope.children) return;
    coax__remove_root(coax__thread_loop, &io->background.scope);
    coax__release(io, sizeof *io);
}

int coax__start_io(void) {
    static uint16_t last_loop_id; /* atomic */
    struct coax__loop *loop = coax__this_loop();
    if (loop->driver) return 0;
    co_try coax__open_doorbell(loop);
    struct coax__backend *backend;
    co_try coax__open_backend(&backend, &loop->doorbell);

    struct coax__io *io = coax__allocate(sizeof *io, _Alignof(struct coax__io));
    *io = (struct coax__io){
        .driver = {.wait = end_turn, .close = end_io},
        .backend = backend,
        .loop_id = __atomic_add_fetch(&last_loop_id, 1, __ATOMIC_RELAXED),
        .process_id = getpid(),
    };
    coax__list_init(&io->held_streams);
    coax__init_background(&io->background);
    loop->driver = &io->driver;
    coax__flush_at_exit(&io->exit_duty, io->process_id);
    return 0;
}

const char *coax_backend(void) { return coax__start_io() ? NULL : coax__this_backend()->name; }

void coax__abort_foreign_use(void) {
    coax__log("coax: a stream, listener or watch was used outside the loop that made it");
    coax__abort();
}

void coax__begin_closing(struct coax__handle *handle) {
    coax__check_loop(handle);
    handle->closed = true;
    coax_wake_all(&handle->waiters, -EBADF);
}

void coax__detach(struct coax__handle *handle) {
    struct coax__backend *backend = coax__this_backend();
    backend->detach(backend, handle);
    coax__nudge_host(coax__thread_loop); /* the back end may have taken other events meanwhile */
}

void coax__close_descriptor(struct coax__handle *handle) {
    if (handle->descriptor < 0) return;
    coax__detach(handle);
    coax__close_now(handle->descriptor);
    handle->descriptor = -1;
}
