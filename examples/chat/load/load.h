/* chat-load: a crowd of users, and what they do to a server. */
#ifndef CHAT_LOAD_H
#define CHAT_LOAD_H

#include "store/accounts.h"

#include <jansson.h>

struct user {
    char name[32];
    struct token token;
    coax_stream *server;
};

struct crowd {
    const char *address, *url;
    coax_sql *db;
    char room[16]; /* random; the users' names begin with it */
    struct user *users;
    size_t count;
    size_t rounds; /* messages from each user that sends */

    int64_t start;
    int64_t *latencies;
    size_t latency_count;
};

/* crowd.c. Each coax_job takes the index of a user, and the crowd. */

/* Writes the users and their tokens straight to the database, where hashing would take minutes.
 * They have no password. */
co_async int create_users(struct crowd *crowd);
co_async int put_all_in_room(struct crowd *crowd);
co_async int connect_user(size_t index, void *data);
co_async int log_in(size_t index, void *data);

/* Reads a line. Returns: 1 with an event; 0 after a reply that is ok; or an error. */
co_async int hear(struct user *user, json_t **event);

/* figures.c */

/* Prints "ready" and waits for a line or the end of the input, so that a script can measure the
 * server before and after. */
co_async int await_start(struct crowd *crowd, size_t latencies_max);
void note_latency(struct crowd *crowd, int64_t since);

/* Prints a line of JSON about the time since the start, and begins afresh. */
void print_figures(struct crowd *crowd, const char *what);

/* The scenarios */

co_async int measure_logins(struct crowd *crowd);
co_async int measure_idle(struct crowd *crowd);
co_async int measure_sends(struct crowd *crowd);
co_async int measure_room(struct crowd *crowd);

#endif
