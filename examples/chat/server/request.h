/* A request, its members, and the reply that is being made for it. */
#ifndef CHAT_REQUEST_H
#define CHAT_REQUEST_H

#include "server/framing.h"
#include "server/server.h"

struct request {
    struct connection *connection;
    json_t *body; /* NULL if it has been refused already */
    json_t *reply;
};

struct request request_parse(struct connection *connection, struct frame frame);

/* Frees the request and gives its reply. A negative result that refuse did not give is taken for a
 * failure of the database. */
json_t *request_finish(struct request *request, int result);

/* Makes the reply an error with this text. Returns a negative result, to be passed up. */
__attribute__((format(printf, 2, 3))) int refuse(struct request *request, const char *format, ...);

/* Ownership: takes the value. */
void reply_with(struct request *request, const char *member, json_t *value);

bool has_member(const struct request *request, const char *member);

/* Each of these gives a member, or refuses the request and says what is wrong with the member. */

/* Any string of up to size_max bytes. */
int get_text(struct request *request, const char *member, size_t size_max, coax_view *out);

/* The same, but not empty and without control characters, so fit to be a C string. */
int get_name(struct request *request, const char *member, size_t size_max, const char **out);

int get_integer(struct request *request, const char *member, int64_t min, int64_t max,
                int64_t *out);

#endif
