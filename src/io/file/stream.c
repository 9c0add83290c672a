/* A file as a stream. It uses the descriptor's own position, which a redirected standard stream
 * shares with stdio and with the shell. */
#define _GNU_SOURCE
#include "io/file/file.h"

#include "io/stream/stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEND_LIMIT = 1 << 30 };

static int descriptor_of(void *state) { return (int)(intptr_t)state; }

static co_async ptrdiff_t read_next(void *state, void *buf, size_t capacity) {
    return co_await coax__read_file(descriptor_of(state), buf, capacity, COAX__AT_POSITION);
}

static co_async int write_next(void *state, const void *buf, size_t size) {
    return co_await coax__write_file(descriptor_of(state), buf, size, COAX__AT_POSITION);
}

static co_async int close_file(void *state, int error) {
    (void)error;
    return co_await coax__close_file_descriptor(descriptor_of(state));
}

int coax__adopt_file(coax_stream **out, int descriptor) {
    static const coax_transport file = {
        .read = read_next, .write = write_next, .close = close_file};
    co_try coax_transport_open(out, &file, (void *)(intptr_t)descriptor, descriptor);
    /* What stdio or another process writes after a coax_write must come after it in the file. */
    coax__lasting_extra(*out)->writes_through = true;
    (*out)->extra->is_disk = true;
    /* A slow disk is no slow peer, to be given up on. */
    co_try coax_set_option(*out, COAX_SEND_LIMIT, SEND_LIMIT);
    return coax_set_option(*out, COAX_CLOSE_TIMEOUT, COAX_NEVER);
}

/* Until a named pipe has had a writer, reading it gives the end of the stream. */
static co_async int await_first_use(int descriptor, int flags) {
    int mode = co_try coax__file_mode(descriptor);
    if (S_ISDIR(mode)) return -EISDIR;
    if (!S_ISFIFO(mode) || (flags & O_ACCMODE) != O_RDONLY) return 0;
    return co_await coax_wait_descriptor(descriptor, COAX_READABLE);
}

co_async int coax_file_open_stream(coax_stream **out, const char *path, int flags, int mode) {
    *out = NULL;
    int descriptor = co_try co_await coax__open_file_descriptor(path, flags, mode);
    int error = co_await await_first_use(descriptor, flags);
    if (error >= 0) error = coax_adopt(out, descriptor);
    /* Nobody shares this descriptor, so its writes may gather. */
    if (!error && coax__has_transport(*out)) (*out)->extra->writes_through = false;
    /* A stream takes a copy of a descriptor that has the number of a standard one. */
    if (error || descriptor <= STDERR_FILENO) co_await coax__close_file_descriptor(descriptor);
    return error;
}
