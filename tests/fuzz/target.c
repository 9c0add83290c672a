/* libFuzzer's entry. Any input must give output or a located error, and never both. */
#define _GNU_SOURCE
#include "translator/translate.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct capture {
    FILE *stream;
    char *text;
    size_t size;
};

static const uint8_t *input;
static size_t input_size;

/* See hooks.h. */
FILE *open_input_again(const char *path, const char *mode) {
    return strlen(path) % 2 ? fmemopen((void *)input, input_size, mode) : NULL;
}

static void require(bool holds, const char *claim) {
    if (holds) return;
    fprintf(stderr, "not true: %s\n", claim);
    abort();
}

/* Moves back over ":123", or returns NULL. */
static const char *before_number(const char *text, const char *end) {
    const char *at = end;
    while (at && at > text && isdigit((unsigned char)at[-1])) at--;
    return at != end && at > text && at[-1] == ':' ? at - 1 : NULL;
}

static bool has_located_error(const char *messages) {
    for (const char *at = messages; (at = strstr(at, ": error: ")); at++)
        if (before_number(messages, before_number(messages, at))) return true;
    return false;
}

static void start_capture(struct capture *capture) {
    capture->stream = open_memstream(&capture->text, &capture->size);
    require(capture->stream, "a stream opens");
}

/* An input may hold NULs, which a message may quote. */
static void end_capture(struct capture *capture) {
    fclose(capture->stream);
    for (char *at = capture->text; (at += strlen(at)) < capture->text + capture->size;) *at = ' ';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input = data;
    input_size = size;
    struct translate_options options = {
        .name = "input.c", .for_reading = size & 1, .warnings_are_errors = size & 2};
    struct capture out, messages;
    start_capture(&out);
    start_capture(&messages);
    enum translate_result result =
        translate((const char *)data, size, &options, out.stream, messages.stream);
    end_capture(&out);
    end_capture(&messages);
    if (result == TRANSLATE_OK) {
        require(out.size || !memchr(data, '{', size) || memchr(data, '#', size) ||
                    memchr(data, '/', size),
                "code outside comments and directives gives output");
    } else {
        require(!out.size, "a failure gives no output");
        require(has_located_error(messages.text), "a failure names a line and a column");
    }
    free(out.text);
    free(messages.text);
    return 0;
}
