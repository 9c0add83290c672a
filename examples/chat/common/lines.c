#include "common/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct line line_of(json_t *object) {
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    size_t size = strlen(text);
    text[size] = '\n';
    return (struct line){text, size + 1};
}

int send_line(coax_stream *stream, json_t *object) {
    struct line line = line_of(object);
    co_defer free(line.data);
    return coax_send(stream, line.data, line.size);
}

co_async int read_line(coax_stream *stream, json_t **out) {
    coax_view line;
    if (!co_try co_await coax_read_until(stream, &line, "\n", 1)) return -ECONNRESET;
    *out = json_loadb(line.data, line.size, JSON_ALLOW_NUL, NULL);
    return *out ? 0 : -EBADMSG;
}

coax_view text_in(const json_t *object, const char *member) {
    const json_t *text = json_object_get(object, member);
    if (!json_is_string(text)) return (coax_view){"", 0};
    return (coax_view){json_string_value(text), json_string_length(text)};
}

int64_t integer_in(const json_t *object, const char *member) {
    return json_integer_value(json_object_get(object, member));
}
