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
    int typing_result; /* of read_keyboard */

    coax_stream *server; /* NULL while there is no connection */
    json_t *pending;     /* the request that is sent on each connection until it is answered */
    coax_event is_answered;
    json_t *token; /* or NULL */
};

enum { END_OF_INPUT, QUIT };

/* keyboard.c: turns lines into requests.
 * Returns: END_OF_INPUT, QUIT or an error. */
co_async int read_keyboard(struct client *client);

/* typing.c: each returns as coax_read_line does, but after -EMSGSIZE the line has been skipped. */

co_async int read_typed_line(coax_stream *keyboard, coax_view *out);

/* At a terminal it prompts, and hides what is typed. */
co_async int read_password(coax_stream *keyboard, coax_view *out);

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
