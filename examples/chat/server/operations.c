#include "server/operations.h"

#include "server/journal.h"
#include "server/sessions.h"

#include <string.h>

static co_async int op_ping(struct request *request) {
    (void)request;
    return 0;
}

static const struct operation operations[] = {
    {"send", op_send, .is_pipelined = true},
    {"post", op_post, .is_pipelined = true},
    {"ack", op_ack, .is_pipelined = true},
    {"ping", op_ping, .is_pipelined = true, .is_public = true},
    {"register", op_register, .is_public = true},
    {"login", op_login, .is_public = true},
    {"resume", op_resume, .is_public = true},
    {"logout", op_logout, .is_public = false},
    {"sync", op_sync, .is_public = false},
    {"join", op_join, .is_public = false},
    {"leave", op_leave, .is_public = false},
    {"history", op_history, .is_public = false},
    {"presence", op_presence, .is_public = false},
};

const struct operation *find_operation(struct request *request) {
    const char *name;
    if (!request->body || get_name(request, "op", NAME_SIZE_MAX, &name) < 0) return NULL;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operations[i].name, name) == 0) return &operations[i];
    refuse(request, "unknown op \"%s\"", name);
    return NULL;
}

co_async int perform(const struct operation *operation, struct request *request) {
    if (!operation->is_public) {
        if (!has_rights(request->connection)) return accept_verdict(request, NOT_LOGGED_IN);
        /* The token may just have been logged out elsewhere. Pipelined ones learn that anyway. */
        if (!operation->is_pipelined)
            co_try accept_verdict(request, co_await journal_sync(request->connection));
    }
    return co_await operation->run(request);
}

int accept_verdict(struct request *request, int verdict) {
    switch (verdict) {
    case KEY_IS_TAKEN: return refuse(request, "the key was used for a different message");
    case NOT_LOGGED_IN: return refuse(request, "not logged in");
    case NO_SUCH_USER: return refuse(request, "no such user");
    case NOT_A_MEMBER: return refuse(request, "not a member of the room");
    default: return verdict;
    }
}
