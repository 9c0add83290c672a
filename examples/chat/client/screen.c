/* What the client prints. Messages begin with their seq, and everything else with a star. */
#include "client/client.h"

#include "common/lines.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static int end_line(void) {
    putchar('\n');
    return fflush(stdout) || ferror(stdout) ? -EIO : 0;
}

static void put_member(const char *before, const json_t *object, const char *member) {
    if (!json_object_get(object, member)) return;
    fputs(before, stdout);
    put_safely(stdout, text_in(object, member));
}

int show_message(const json_t *message) {
    printf("[%" PRId64 "]", integer_in(message, "seq"));
    put_member(" ", message, "from");
    put_member(" in ", message, "room");
    put_member(" to ", message, "to");
    put_member(": ", message, "text");
    return end_line();
}

int show_notice(const char *notice, const char *detail) {
    fputs("* ", stdout);
    put_safely(stdout, (coax_view){notice, strlen(notice)});
    if (detail) {
        fputs(": ", stdout);
        put_safely(stdout, (coax_view){detail, strlen(detail)});
    }
    return end_line();
}

static int show_history(const json_t *reply) {
    const json_t *messages = json_object_get(reply, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++)
        co_try show_message(json_array_get(messages, i));
    if (!json_is_true(json_object_get(reply, "more"))) return show_notice("nothing earlier", NULL);
    printf("* for earlier ones, add %" PRId64, integer_in(json_array_get(messages, 0), "seq"));
    return end_line();
}

int show_reply(const json_t *request, const json_t *reply) {
    const char *op = text_in(request, "op").data, *error = text_in(reply, "error").data;
    if (*error) return show_notice("error", error);
    if (strcmp(op, "ping") == 0 || strcmp(op, "sync") == 0) return 0;
    if (strcmp(op, "history") == 0) return show_history(reply);
    if (strcmp(op, "presence") != 0) return show_notice(op, "ok");
    return show_notice(text_in(request, "name").data,
                       json_is_true(json_object_get(reply, "online")) ? "online" : "offline");
}
