#include "server/request.h"

#include "common/lines.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { ID_SIZE_MAX = 128 };

/* For what JSON's grammar allows and jansson does not. Otherwise NULL. */
static const char *why_unsupported(enum json_error_code code) {
    switch (code) {
    case json_error_numeric_overflow:
        return "number out of range: an integer must fit in 64 signed bits, any other in a double";
    case json_error_duplicate_key: return "duplicate member name";
    case json_error_null_byte_in_key: return "a member's name has a NUL in it";
    default: return NULL;
    }
}

static void refuse_syntax(struct request *request, const json_error_t *error) {
    /* The rest quotes the request, perhaps up to the middle of a character. */
    const char *quotation = strstr(error->text, " near ");
    int size = quotation ? (int)(quotation - error->text) : (int)strlen(error->text);
    enum json_error_code code = json_error_code(error);
    if (code == json_error_invalid_utf8)
        refuse(request, "invalid UTF-8 after byte %d of the request", error->position);
    else if (why_unsupported(code))
        refuse(request, "unsupported JSON at byte %d: %s", error->position, why_unsupported(code));
    else if (strstr(error->text, "invalid Unicode"))
        refuse(request, "invalid Unicode: a lone surrogate has no UTF-8 form");
    else refuse(request, "malformed JSON at byte %d: %.*s", error->position, size, error->text);
}

static bool is_id(const json_t *id) {
    return json_is_number(id) || json_is_null(id) ||
           (json_is_string(id) && json_string_length(id) <= ID_SIZE_MAX);
}

/* A client waits for its id even if the rest of the request is broken. */
static json_t *salvage_id(struct frame frame) {
    if (!frame.id_start) return json_null();
    json_t *id = json_loadb(frame.text.data + frame.id_start, frame.text.size - frame.id_start,
                            JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    co_defer json_decref(id);
    return is_id(id) ? json_incref(id) : json_null();
}

struct request request_parse(struct connection *connection, struct frame frame) {
    json_error_t error;
    json_t *body = frame.fault ? NULL
                               : json_loadb(frame.text.data, frame.text.size,
                                            JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    co_defer json_decref(body);
    json_t *id = json_object_get(body, "id");
    struct request request = {.connection = connection, .reply = json_object()};
    reply_with(&request, "id", is_id(id) ? json_incref(id) : salvage_id(frame));
    reply_with(&request, "ok", json_true());

    if (frame.fault) refuse(&request, "%s", frame.fault);
    else if (!body) refuse_syntax(&request, &error);
    else if (!json_is_object(body)) refuse(&request, "a request must be a JSON object");
    else if (id && !is_id(id)) refuse(&request, "\"id\" must be a number or a short string");
    else request.body = json_incref(body);
    return request;
}

json_t *request_finish(struct request *request, int result) {
    json_decref(request->body);
    if (result >= 0 || json_object_get(request->reply, "error")) return request->reply;
    if (result == -COAX_ESQL) refuse(request, "the database refused the request");
    else if (request->connection->is_evicted) refuse(request, TRY_AGAIN EVICTED_REASON);
    else if (coax_cancelled()) refuse(request, TRY_AGAIN "the connection is closing");
    else refuse(request, TRY_AGAIN "the database is unavailable (%s)", coax_strerror(result));
    return request->reply;
}

int refuse(struct request *request, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    reply_with(request, "ok", json_false());
    reply_with(request, "error", json_vsprintf(format, arguments));
    va_end(arguments);
    return -EINVAL;
}

void reply_with(struct request *request, const char *member, json_t *value) {
    json_object_set_new(request->reply, member, value);
}

bool has_member(const struct request *request, const char *member) {
    const json_t *value = json_object_get(request->body, member);
    return value && !json_is_null(value);
}

int get_text(struct request *request, const char *member, size_t size_max, coax_view *out) {
    *out = text_in(request->body, member);
    if (!has_member(request, member)) return refuse(request, "\"%s\" is missing", member);
    if (!json_is_string(json_object_get(request->body, member)))
        return refuse(request, "\"%s\" must be a string", member);
    if (out->size <= size_max) return 0;
    return refuse(request, "\"%s\" is too long: the size limit is %zu bytes", member, size_max);
}

int get_name(struct request *request, const char *member, size_t size_max, const char **out) {
    coax_view name;
    co_try get_text(request, member, size_max, &name);
    if (!name.size) return refuse(request, "\"%s\" is empty", member);
    if (has_controls(name)) return refuse(request, "\"%s\" has a control character", member);
    *out = name.data;
    return 0;
}

int get_integer(struct request *request, const char *member, int64_t min, int64_t max,
                int64_t *out) {
    *out = integer_in(request->body, member);
    if (json_is_integer(json_object_get(request->body, member)) && *out >= min && *out <= max)
        return 0;
    if (max == INT64_MAX)
        return refuse(request, "\"%s\" must be an integer, at least %" PRId64, member, min);
    return refuse(request, "\"%s\" must be an integer from %" PRId64 " to %" PRId64, member, min,
                  max);
}
