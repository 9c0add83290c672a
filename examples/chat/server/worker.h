/* One loop of the server. */
#ifndef CHAT_WORKER_H
#define CHAT_WORKER_H

#include "server/server.h"

/* A coax_loop_function, whose data is the struct server. */
co_async int run_worker(coax_server_loop *loop, void *data);

#endif
