/* The client is three tasks: the keyboard makes requests, the caller has them answered one by one,
 * and the link keeps a connection and shows what comes over it. */
#ifndef CHAT_CLIENT_H
#define CHAT_CLIENT_H

#include <coax.h>
#include <coax/tls.h>
#include <jansson.h>
#include <stdbool.h>

struct client {
    const char *address;
    coax_tls_config *tls; /* or NULL */
    coax_channel(json_t *) requests;
    bool has_quit; /* rather than come to the end of its input */

    coax_stream *server; /* NULL while there is no connection */
    json_t *pending;     /* the request that is sent on each connection until it is answered */
    coax_event is_answered;
    json_t *token; /* or NULL */
    int64_t shown; /* the seq of the last message */
};

/* keyboard.c: turns lines into requests.
 * Returns: 1 after /quit, 0 at the end of the input, or an error. */
co_async int read_keyboard(struct client *client);

/* link.c */

/* Returns once the request has been answered. Ownership: takes it. */
co_async int call(struct client *client, json_t *request);

/* Connects again and again, until it is cancelled. */
co_async int stay_connected(struct client *client);

/* screen.c: whatever comes from the server is shown as text, and cannot steer the terminal. Each
 * returns 0, or why the output failed. */

int show_message(const json_t *message);
int show_reply(const json_t *request, const json_t *reply);
int show_notice(const char *notice, const char *detail);

#endif
