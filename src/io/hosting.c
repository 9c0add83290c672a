/* Between turns the loop counts as asleep, so another thread's message rings the doorbell, which
 * the back end watches. Work that this thread's own callbacks make goes by coax__nudge_host. */
#include "io/hosting.h"

#include "io/driver.h"
#include "runtime/scheduler.h"
#include "runtime/scope.h"

#include <unistd.h>

#define TURN_NS COAX_MILLISECOND

static int open_descriptor(void) {
    co_try coax__start_io();
    struct coax__backend *backend = coax__this_backend();
    return backend->open_descriptor ? backend->open_descriptor(backend) : -ENOTSUP;
}

int coax__begin_hosting(struct coax__hosting *hosting,
                        void (*ask_for_turn)(struct coax__host *host)) {
    struct coax__loop *loop = coax__this_loop();
    if (loop->cx.scope) return -EDEADLK;
    if (loop->host) return -EBUSY;
    hosting->host = (struct coax__host){.ask_for_turn = ask_for_turn};
    coax__init_scope(&hosting->scope, COAX__PLAIN_SCOPE, &loop->ready);
    loop->host = &hosting->host; /* first, since it bears on the choice of back end */
    hosting->descriptor = open_descriptor();
    if (hosting->descriptor < 0) {
        loop->host = NULL;
        return hosting->descriptor;
    }
    coax__add_root(loop, &hosting->scope);
    return 0;
}

int coax__check_hosting(const struct coax__hosting *hosting) {
    struct coax__loop *loop = coax__thread_loop;
    if (loop && loop->host == &hosting->host) return loop->cx.scope ? -EDEADLK : 0;
    coax__log("coax: a host was used outside the thread and process that opened it");
    coax__abort();
}

static void wake_up(struct coax__loop *loop) {
    loop->host->is_parked = false;
    /* Relaxed: a sender that still sees it set only rings for nothing. */
    __atomic_store_n(&loop->cx.asleep, false, __ATOMIC_RELAXED);
}

static int64_t park(struct coax__hosting *hosting, struct coax__loop *loop) {
    /* A host never helps thieves, but an idler with no child away only gives memory back. */
    loop->expects_message = false;
    if (loop->idler && !loop->children_away && !loop->ready.head) loop->idler->wait(loop->idler, 0);

    struct coax__io *io = coax__this_io();
    int64_t deadline = coax__prepare_wait(io, loop->pool.trim_at);
    if (!deadline || !io->backend->settle(io->backend)) return 0;
    __atomic_store_n(&loop->cx.asleep, true, __ATOMIC_SEQ_CST); /* rule 2 of runtime/inbox.c */
    if (__atomic_load_n(&loop->cx.inbox, __ATOMIC_SEQ_CST)) return 0;
    hosting->host.is_parked = true;
    int64_t expiry = coax__next_expiry(&loop->timers);
    return expiry < deadline ? expiry : deadline;
}

int64_t coax__take_hosted_turn(struct coax__hosting *hosting) {
    struct coax__loop *loop = coax__thread_loop;
    wake_up(loop);
    coax__run_turn(loop, TURN_NS);
    return park(hosting, loop);
}

void coax__end_hosting(struct coax__hosting *hosting) {
    struct coax__loop *loop = coax__thread_loop;
    wake_up(loop);
    coax_cancel(&hosting->scope);
    coax__remove_root(loop, &hosting->scope);
    loop->host = NULL; /* no callback can wake a task from here on */
    coax__run_scope(loop, &hosting->scope);
    close(hosting->descriptor);
}
