#include "server/framing.h"

#include "common/protocol.h"

#include <errno.h>
#include <string.h>

enum { BULK_SIZE = 4096, BULK_PER_SECOND = 20 * 1000 * 1000 };

static const char mark[] = "\xef\xbb\xbf"; /* the byte-order mark that a file may begin with */
enum { MARK_SIZE = sizeof mark - 1 };

enum outcome {
    UNFINISHED,
    WHOLE,
    MARK,
    NO_BRACE,
    OPEN_STRING,
    UNCLOSED,
    CUT_OFF,
    TOO_LARGE,
    TOO_DEEP,
    TOO_MANY,
    EVICTED
};

static const char *const faults[] = {
    [NO_BRACE] = "malformed JSON: a request is an object, and begins with {",
    [OPEN_STRING] = "malformed JSON: a line ends inside a string",
    [UNCLOSED] = "malformed JSON: the request was not closed before the next one",
    [CUT_OFF] = "malformed JSON: the input ends inside a request",
    [TOO_LARGE] = "request too large: the size limit is 512 KiB",
    [TOO_DEEP] = "request nested too deeply: the nesting depth limit is 16",
    [TOO_MANY] = "request too large: the size limit is 1024 values",
    [EVICTED] = (TRY_AGAIN EVICTED_REASON),
};

/* How far a request has been looked at, so that each byte is looked at once. */
struct scanner {
    size_t size;
    size_t token;    /* where the last string, or other byte that is not blank, begins */
    size_t id_start; /* as in struct frame */
    int braces, brackets, values;
    bool in_string, is_escaped;
};

static bool is_space(unsigned char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static enum outcome scan_string(struct scanner *scanner, char c) {
    if (c == '"' && !scanner->is_escaped) scanner->in_string = false;
    scanner->is_escaped = c == '\\' && !scanner->is_escaped;
    return c == '\n' ? OPEN_STRING : UNFINISHED;
}

static enum outcome scan_mark(struct scanner *scanner, const char *text) {
    if (memcmp(text, mark, scanner->size) == 0)
        return scanner->size == MARK_SIZE ? MARK : UNFINISHED;
    if (scanner->size > 1) scanner->size--; /* that byte may begin a request */
    return NO_BRACE;
}

/* An array is framed too, to be refused as a whole rather than obeyed in parts. */
static enum outcome scan_structure(struct scanner *scanner, const char *text) {
    size_t at = scanner->size - 1;
    const char c = text[at], first = text[0], *previous = text + scanner->token;
    if (first != '{' && first != '[') return scan_mark(scanner, text);
    if (is_space(c)) return UNFINISHED;

    /* Without this, one forgotten brace would swallow all later requests, in silence. */
    if (c == '{' && at && text[at - 1] == '\n' && !strchr(":,[", *previous)) {
        scanner->size--;
        return UNCLOSED;
    }
    if (c == ':' && scanner->braces == 1 && !scanner->brackets && at >= scanner->token + 4 &&
        memcmp(previous, "\"id\"", 4) == 0)
        scanner->id_start = at + 1;

    scanner->token = at;
    scanner->in_string = c == '"';
    scanner->braces += (c == '{') - (c == '}');
    scanner->brackets += (c == '[') - (c == ']');
    scanner->values += c == ',' || c == '{' || c == '[';
    if (scanner->braces + scanner->brackets > REQUEST_DEPTH_MAX) return TOO_DEEP;
    if (scanner->values > REQUEST_VALUES_MAX) return TOO_MANY;
    return (first == '{' ? scanner->braces : scanner->brackets) ? UNFINISHED : WHOLE;
}

static enum outcome scan(struct scanner *scanner, coax_view bytes) {
    enum outcome outcome = UNFINISHED;
    while (outcome == UNFINISHED && scanner->size < bytes.size) {
        if (scanner->size == REQUEST_SIZE_MAX) return TOO_LARGE;
        char c = bytes.data[scanner->size++];
        outcome =
            scanner->in_string ? scan_string(scanner, c) : scan_structure(scanner, bytes.data);
    }
    return outcome;
}

/* Bulk costs the loop milliseconds, so its sender then leaves the loop to others for longer. */
static co_async int pace(size_t size) {
    return size < BULK_SIZE ? 0
                            : co_await coax_sleep((int64_t)size * COAX_SECOND / BULK_PER_SECOND);
}

co_async int read_frame(struct hold *hold, struct frame *out) {
    const struct connection *connection = hold->connection;
    coax_stream *peer = connection->peer;
    coax_view bytes;
    struct scanner scanner = {0};
    enum outcome outcome = UNFINISHED;
    while (outcome == UNFINISHED) {
        int result = co_await coax_peek(peer, &bytes, scanner.size + 1);
        if (result == -EPROTO || connection->is_evicted) {
            co_shield { result = co_await coax_peek(peer, &bytes, scanner.size); }
            co_try result;
            outcome = connection->is_evicted ? EVICTED : CUT_OFF;
        } else {
            co_try result;
            outcome = scan(&scanner, bytes);
            hold_raise(hold, scanner.size);
        }
    }
    const char *next = memchr(bytes.data + scanner.size, '{', bytes.size - scanner.size);
    *out = (struct frame){.text = {bytes.data, scanner.size},
                          .fault = faults[outcome],
                          .id_start = scanner.id_start,
                          .is_past_limit = outcome >= TOO_LARGE,
                          .is_blank = outcome == MARK,
                          .is_followed = next != NULL};
    coax_consume(peer, scanner.size);
    int error = co_await pace(scanner.size);
    return connection->is_evicted ? 0 : error;
}

static size_t count_blanks(coax_view bytes) {
    for (size_t count = 0;;) {
        size_t left = bytes.size - count;
        if (left && is_space(bytes.data[count])) count++;
        else if (left >= MARK_SIZE && memcmp(bytes.data + count, mark, MARK_SIZE) == 0)
            count += MARK_SIZE;
        else return count;
    }
}

static size_t count_debris(coax_view bytes) {
    size_t count = 0;
    while (count < bytes.size && bytes.data[count] != '{' && bytes.data[count] != '\n') count++;
    return count;
}

co_async int skip_blanks(coax_stream *peer) {
    coax_view bytes;
    if (!co_try co_await coax_peek(peer, &bytes, 1)) return 0;
    size_t count = count_blanks(bytes);
    coax_consume(peer, count);
    co_try co_await pace(count);
    return count < bytes.size;
}

co_async int skip_debris(coax_stream *peer) {
    for (coax_view bytes; co_try co_await coax_peek(peer, &bytes, 1);) {
        size_t count = count_debris(bytes);
        coax_consume(peer, count);
        co_try co_await pace(count);
        if (count < bytes.size) break;
    }
    return 0;
}
