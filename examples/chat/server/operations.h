/* What a request can ask for. Each returns 0, what refuse gave, or the database's error. */
#ifndef CHAT_OPERATIONS_H
#define CHAT_OPERATIONS_H

#include "server/request.h"

struct operation {
    const char *name;
    co_async int (*run)(struct request *request);
    bool is_public;    /* needs no login */
    bool is_pipelined; /* reaches the journal before it first waits, or needs no order */
};

/* Returns: NULL if the request is refused. */
const struct operation *find_operation(struct request *request);

co_async int perform(const struct operation *operation, struct request *request);

/* Turns a result of the journal into that of an operation. */
int accept_verdict(struct request *request, int verdict);

/* op_accounts.c */
co_async int op_register(struct request *request);
co_async int op_login(struct request *request);
co_async int op_resume(struct request *request);
co_async int op_logout(struct request *request);
co_async int op_presence(struct request *request);

/* op_messages.c */
co_async int op_send(struct request *request);
co_async int op_post(struct request *request);
co_async int op_ack(struct request *request);
co_async int op_sync(struct request *request);

/* op_rooms.c */
co_async int op_join(struct request *request);
co_async int op_leave(struct request *request);

/* op_history.c */
co_async int op_history(struct request *request);

#endif
