#include "runtime/remote.h"

#include "runtime/inbox.h"

#include <coax/scope.h>

struct request {
    struct coax__message message;
    coax_scope *scope;
    bool cancels;
    int64_t deadline;
};

static void carry_out(struct coax__message *message) {
    struct request *request = (struct request *)message;
    if (request->cancels) coax_cancel(request->scope);
    else coax_set_deadline(request->scope, request->deadline);
    coax__release(request, sizeof *request);
}

static void send_request(coax_scope *scope, bool cancels, int64_t deadline) {
    struct request *request = coax__allocate(sizeof *request, _Alignof(struct request));
    *request = (struct request){{.deliver = carry_out}, scope, cancels, deadline};
    coax__send(scope->queue->loop, &request->message);
}

void coax__send_cancel(coax_scope *scope) { send_request(scope, true, 0); }

void coax__send_deadline(coax_scope *scope, int64_t when) { send_request(scope, false, when); }

void coax__refuse_remote_start(void) {
    coax__log("coax: coax_start was called outside the thread of its scope; use coax_post");
    coax__abort();
}
