/* co_offload. At the top of the block the function saves its frame in a job, not on its task's
 * stack. A pool thread resumes it from there, and at the end of the block it saves its frame in the
 * job again. The home thread then puts that frame on the stack, and the task goes on from it. So
 * the pool thread touches nothing of the task but the job and the variables that the block uses. */
#include "runtime/frames.h"
#include "runtime/inbox.h"
#include "runtime/scheduler.h"
#include "runtime/waiting.h"
#include "thread/blocking.h"
#include "thread/remote_cancel.h"

/* So that the few variables which a block typically adds need no second allocation. */
enum { SPARE_ROOM = 32 };

struct job {
    union {
        struct coax__blocking_job out;
        struct coax__message back;
    } trip;
    struct coax__foreign_wait wait;
    struct coax__loop *home;
    coax__strand *strand;
    char *frame; /* in `room`, or allocated if it has outgrown that */
    struct coax__remote_cancel cancel;
    uint32_t size;
    int saved_errno;
    coax__word room[];
};

static _Thread_local struct job *running;

static void come_home(struct coax__message *message) {
    struct job *job = COAX__CONTAINER(message, struct job, trip.back);
    coax__context *cx = &job->home->cx;
    size_t frame_size = coax__site_of(job->frame)->frame_size;
    coax__push_frame(cx, job->strand, job->frame, frame_size);
    coax__list_remove(&job->strand->in_scope);
    job->home->offloads--;
    coax__make_ready(job->strand, coax__int_word(job->saved_errno));
    if (job->frame != (char *)job->room) coax__release(job->frame, frame_size);
    coax__give(cx, job, job->size, COAX__CACHE_LINE);
}

static void run_inner_loop(struct coax__loop *loop, coax_scope *root) {
    struct coax__cancel_listener listener;
    coax__listen_for_cancel(&listener, &running->cancel, root);
    coax__run_scope(loop, root);
    coax__stop_listening_for_cancel(&listener);
}

static void run_block(struct coax__blocking_job *out) {
    struct job *job = running = COAX__CONTAINER(out, struct job, trip.out);
    struct coax__loop *loop = coax__this_loop();
    coax__strand stand_in;
    loop->offloaded_status = &job->cancel.cause;
    loop->run_offloaded = run_inner_loop;
    loop->offloaded_task = job->strand;
    loop->cx.strand = &stand_in;
    errno = job->saved_errno;
    coax__site_of(job->frame)->resume(&loop->cx, job->frame, 0);
    loop->cx.cursor = NULL;
    loop->cx.strand = NULL;
    loop->offloaded_status = NULL;
    loop->offloaded_task = NULL;
    loop->run_offloaded = NULL;
    job->trip.back.deliver = come_home;
    coax__send(job->home, &job->trip.back);
}

static void pass_on_cancellation(struct coax__foreign_wait *wait, int error) {
    coax__cancel_remotely(&COAX__CONTAINER(wait, struct job, wait)->cancel, error);
}

void *coax__offload_frame(coax__context *cx, const coax__site *site) {
    int saved_errno = errno;
    size_t size =
        coax__padded(sizeof(struct job) + site->frame_size + SPARE_ROOM, COAX__CACHE_LINE);
    struct job *job = coax__take(cx, size, COAX__CACHE_LINE);
    job->size = (uint32_t)size;
    job->saved_errno = saved_errno;
    return coax__with_header(job->frame = (char *)job->room, site);
}

void coax__offload(coax__context *cx, void *frame) {
    struct job *job = COAX__CONTAINER(frame, struct job, room);
    job->trip.out.run = run_block;
    job->wait.interrupt = pass_on_cancellation;
    job->home = coax__loop_of(cx);
    job->cancel = (struct coax__remote_cancel){0};
    job->strand = coax__begin_foreign_wait(cx, &job->wait);
    coax__note_offloaded(job->strand, coax__site_of(frame));
    job->home->offloads++;
    if (cx->scope->status) coax__interrupt_foreign_wait(job->strand, cx->scope->status);
    coax__run_blocking(&job->trip.out);
}

void *coax__homecoming_frame(coax__context *cx, const coax__site *site) {
    struct job *job = running;
    job->saved_errno = errno;
    if (sizeof *job + site->frame_size > job->size)
        job->frame = coax__allocate(site->frame_size, COAX__WORD_SIZE);
    coax__start_unwinding(cx);
    return coax__with_header(job->frame, site);
}

void coax__set_errno(int value) { errno = value; }
