/* Streams over descriptors that the program already has. */
#define _GNU_SOURCE
#include "io/file/file.h"
#include "io/stream/stream.h"
#include "io/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns the kind, or an error. */
static int classify(int descriptor) {
    int mode = co_try coax__file_mode(descriptor);
    if (S_ISREG(mode) || S_ISBLK(mode)) return COAX__FILE;
    if (S_ISSOCK(mode)) return coax__adopt_socket(descriptor);
    if (S_ISFIFO(mode)) return COAX__PIPE;
    return isatty(descriptor) ? COAX__TERMINAL : COAX__DEVICE;
}

/* O_NONBLOCK belongs to the open file, which stdio and the shell share. Opening the pipe or the
 * terminal anew gives one that nobody shares. Returns a descriptor, or -1 if that is not allowed.
 */
static int reopen(int descriptor) {
    char path[sizeof "/proc/self/fd/-2147483648"];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0) return -1;
    return open(path, (flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static int copy_standard_descriptor(int descriptor, int kind) {
    int copy = kind == COAX__PIPE || kind == COAX__TERMINAL ? reopen(descriptor) : -1;
    if (copy >= 0) return copy;
    return coax__int_or_errno(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

int coax_adopt(coax_stream **out, int descriptor) {
    *out = NULL;
    co_try coax__start_io();
    int kind = co_try classify(descriptor);
    bool is_standard = descriptor <= STDERR_FILENO;
    if (is_standard) descriptor = co_try copy_standard_descriptor(descriptor, kind);
    if (kind == COAX__FILE) return coax__adopt_file(out, descriptor);
    /* Calls on a socket can ask not to wait, and a device such as /dev/null never does. */
    bool stays_blocking = is_standard && kind != COAX__PIPE && kind != COAX__TERMINAL;
    int error = stays_blocking ? 0 : coax__make_non_blocking(descriptor);
    if (error) {
        if (is_standard) close(descriptor);
        return error;
    }
    *out = coax__new_stream(descriptor, kind);
    if (stays_blocking) coax__lasting_extra(*out)->is_blocking = true;
    return 0;
}
