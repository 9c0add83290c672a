/* The program's libuv loop as a host. The back end never shares that loop: it must also wait inside
 * a callback that calls coax_run, and at exit, where uv_run may not be called or the loop is gone.
 */
#include "clients/libuv/timeouts.h"
#include "io/hosting.h"

#include <coax/libuv.h>

struct coax_uv {
    struct coax__hosting hosting;
    uv_poll_t events; /* keeps the loop alive while the scope has tasks */
    uv_idle_t soon;   /* likewise while a turn is due */
    uv_timer_t later;
    int closing_handles;
    bool is_closing;
};

static void on_closed(uv_handle_t *handle) {
    coax_uv *uv = handle->data;
    if (!--uv->closing_handles) coax__release(uv, sizeof *uv);
}

static bool was_closed_by_program(const coax_uv *uv) {
    return uv_is_closing((const uv_handle_t *)&uv->soon);
}

static void close_handle(coax_uv *uv, void *handle) {
    uv->closing_handles++;
    uv_close(handle, on_closed);
}

static void finish(coax_uv *uv) {
    if (!was_closed_by_program(uv)) {
        close_handle(uv, &uv->events);
        close_handle(uv, &uv->soon);
        close_handle(uv, &uv->later);
    }
    coax__end_hosting(&uv->hosting);
}

static void take_turn(coax_uv *uv);

static void on_soon(uv_idle_t *soon) { take_turn(soon->data); }

static void on_later(uv_timer_t *later) { take_turn(later->data); }

static void on_events(uv_poll_t *events, int status, int ready) {
    (void)status;
    (void)ready;
    take_turn(events->data);
}

static void ask_for_turn(struct coax__host *host) {
    coax_uv *uv = (coax_uv *)host;
    if (!was_closed_by_program(uv)) uv_idle_start(&uv->soon, on_soon);
}

static void plan_turn(coax_uv *uv, int64_t deadline) {
    if (uv->hosting.scope.children) uv_ref((uv_handle_t *)&uv->events);
    else uv_unref((uv_handle_t *)&uv->events);
    if (deadline) uv_idle_stop(&uv->soon);
    else uv_idle_start(&uv->soon, on_soon);
    if (!deadline || deadline == COAX_NEVER) uv_timer_stop(&uv->later);
    else start_timer(&uv->later, on_later, deadline - coax_now());
}

static void take_turn(coax_uv *uv) {
    if (coax__check_hosting(&uv->hosting)) {
        coax__log("coax: uv_run was called inside a task, on the loop that is to run the tasks");
        coax__abort();
    }
    int64_t deadline = coax__take_hosted_turn(&uv->hosting);
    if (uv->is_closing && !uv->hosting.scope.children) finish(uv);
    else if (!was_closed_by_program(uv)) plan_turn(uv, deadline);
}

static int open_handles(coax_uv *uv, uv_loop_t *loop) {
    co_try uv_poll_init(loop, &uv->events, uv->hosting.descriptor);
    uv_idle_init(loop, &uv->soon);
    uv_timer_init(loop, &uv->later);
    uv->events.data = uv->soon.data = uv->later.data = uv;
    uv_poll_start(&uv->events, UV_READABLE, on_events);
    uv_unref((uv_handle_t *)&uv->later);
    plan_turn(uv, 0);
    return 0;
}

static int begin(coax_uv *uv, uv_loop_t *loop) {
    co_try coax__begin_hosting(&uv->hosting, ask_for_turn);
    int error = open_handles(uv, loop);
    if (error) coax__end_hosting(&uv->hosting);
    return error;
}

int coax_uv_open(coax_uv **out, uv_loop_t *loop) {
    coax_uv *uv = coax__allocate(sizeof *uv, _Alignof(coax_uv));
    *uv = (coax_uv){0};
    int error = begin(uv, loop);
    if (error) coax__release(uv, sizeof *uv);
    *out = error ? NULL : uv;
    return error;
}

coax_scope *coax_uv_scope(coax_uv *uv) {
    coax__check_hosting(&uv->hosting);
    return &uv->hosting.scope;
}

void coax_uv_close(coax_uv *uv) {
    if (!uv) return;
    bool is_in_task = coax__check_hosting(&uv->hosting);
    uv->is_closing = true;
    coax_cancel(&uv->hosting.scope);
    if (!is_in_task && (!uv->hosting.scope.children || was_closed_by_program(uv))) finish(uv);
    else ask_for_turn(&uv->hosting.host);
}
