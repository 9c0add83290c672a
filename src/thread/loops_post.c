/* Posting tasks to a loop, and running them there. loops.h has the numbered rules. */
#include "thread/loops.h"

struct coax__post {
    struct coax__post *next;
    coax_task *task;
    bool is_call;
};

/* A post that somebody waits for. It lives in that task's frame. */
struct call {
    struct coax__post post;
    coax_loops *loops;
    int index;
    coax_waker caller;
    struct coax__remote_cancel cancel;
};

/* The poster's side */

/* Rule 2. */
static void unlock_and_wake(struct coax__mailbox *mailbox) {
    coax_waker taker = mailbox->taker;
    mailbox->taker = (coax_waker){0};
    pthread_mutex_unlock(&mailbox->lock);
    coax_wake(taker, 0);
}

static int deliver(coax_loops *loops, int index, struct coax__post *post) {
    if (index < 0 || index >= loops->count) return -EINVAL;
    if (coax__is_orphaned(loops)) return -ESHUTDOWN;
    struct coax__mailbox *mailbox = &loops->mailboxes[index];
    pthread_mutex_lock(&mailbox->lock);
    bool closed = mailbox->closed;
    if (!closed) {
        *mailbox->last = post;
        mailbox->last = &post->next;
    }
    unlock_and_wake(mailbox);
    return closed ? -ESHUTDOWN : 0;
}

int coax_post(coax_loops *loops, int index, coax_task *task) {
    struct coax__post *post = coax__allocate(sizeof *post, _Alignof(struct coax__post));
    *post = (struct coax__post){.task = task};
    int error = deliver(loops, index, post);
    if (!error) return 0;
    coax__release(post, sizeof *post);
    coax_discard(task);
    return error;
}

static int start_call(void *data, coax_waker waker) {
    struct call *call = data;
    call->caller = waker;
    co_try deliver(call->loops, call->index, &call->post);
    return COAX_PENDING;
}

static void cancel_call(void *data, coax_waker waker, int error) {
    (void)waker;
    coax__cancel_remotely(&((struct call *)data)->cancel, error);
}

co_async int coax_run_on(coax_loops *loops, int index, coax_task *task) {
    struct call call = {.post = {.task = task, .is_call = true}, .loops = loops, .index = index};
    int error = co_await coax_await(start_call, cancel_call, &call);
    if (error) coax_discard(task);
    return error;
}

int coax_run_on_blocking(coax_loops *loops, int index, coax_task *task) {
    int result;
    int error = coax_run(co_task(result = coax_run_on(loops, index, task)));
    if (!error) return result;
    coax_discard(task);
    return error;
}

void coax__close_mailbox(coax_loops *loops, int index) {
    struct coax__mailbox *mailbox = &loops->mailboxes[index];
    coax__cancel_remotely(&mailbox->cancel, -ECANCELED);
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    unlock_and_wake(mailbox);
}

/* The loop's side */

static co_async void coax__run_call(struct call *call) {
    co_scope {
        struct coax__cancel_listener listener;
        coax__listen_for_cancel(&listener, &call->cancel, co_this_scope);
        co_await coax_join(call->post.task);
        coax__stop_listening_for_cancel(&listener);
    }
    coax_wake(call->caller, 0); /* the last touch of the call */
}

static co_async void coax__run_post(struct coax__mailbox *mailbox, struct coax__post *post) {
    coax_task *task = post->task;
    coax__release(post, sizeof *post);
    mailbox->started++;
    mailbox->running++;
    co_await coax_join(task);
    if (!--mailbox->running) coax_wake_all(&mailbox->until_idle, 0);
}

static int watch_mailbox(void *data, coax_waker waker) {
    struct coax__mailbox *mailbox = data;
    pthread_mutex_lock(&mailbox->lock);
    bool has_news = mailbox->first || mailbox->closed;
    if (!has_news) mailbox->taker = waker;
    pthread_mutex_unlock(&mailbox->lock);
    return has_news ? 0 : COAX_PENDING;
}

static void stop_waiting(void *data, coax_waker waker, int error) {
    (void)data;
    coax_wake(waker, error);
}

static struct coax__post *take_all(struct coax__mailbox *mailbox, bool *closed) {
    pthread_mutex_lock(&mailbox->lock);
    struct coax__post *first = mailbox->first;
    mailbox->first = NULL;
    mailbox->last = &mailbox->first;
    *closed = mailbox->closed;
    pthread_mutex_unlock(&mailbox->lock);
    return first;
}

co_async void coax__take_posts(coax_loops *loops, int index) {
    struct coax__mailbox *mailbox = &loops->mailboxes[index];
    co_scope {
        struct coax__cancel_listener listener;
        coax__listen_for_cancel(&listener, &mailbox->cancel, co_this_scope);
        for (bool closed = false; !closed;) {
            if (co_await coax_await(watch_mailbox, stop_waiting, mailbox) < 0)
                coax__close_mailbox(loops, index);
            for (struct coax__post *post = take_all(mailbox, &closed), *next; post; post = next) {
                next = post->next;
                if (post->is_call) co_spawn coax__run_call((struct call *)post);
                else co_spawn coax__run_post(mailbox, post);
                (void)co_await coax_checkpoint();
            }
        }
        coax__stop_listening_for_cancel(&listener);
    }
}

/* Waiting for all posts to end */

static co_async int coax__await_idle(struct coax__mailbox *mailbox, size_t *started) {
    while (mailbox->running) co_try co_await coax_wait(&mailbox->until_idle, NULL);
    *started += mailbox->started;
    return 0;
}

/* A visit queues behind the posts before it. So if two rounds of visits find each loop idle with
 * the same count, then between them no task ran and none was on its way. */
co_async int coax_loops_wait(coax_loops *loops) {
    if (coax_loops_index(loops) >= 0) return -EDEADLK;
    size_t started = 0;
    size_t earlier;
    do {
        earlier = started;
        started = 0;
        for (int i = 0, result; i < loops->count; i++) {
            struct coax__mailbox *mailbox = &loops->mailboxes[i];
            co_try co_await coax_run_on(loops, i,
                                        co_task(result = coax__await_idle(mailbox, &started)));
            if (result < 0) return coax_cancelled() ? coax_cancelled() : -ESHUTDOWN;
        }
    } while (started != earlier);
    return 0;
}

int coax_loops_wait_blocking(coax_loops *loops) {
    int result;
    co_try coax_run(co_task(result = coax_loops_wait(loops)));
    return result;
}
