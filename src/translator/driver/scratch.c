#include "scratch.h"

#include "interrupt.h"
#include "support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *make_directory(void) {
    const char *parent = getenv("TMPDIR");
    /* Compilers, too, pass over a TMPDIR that they cannot use. */
    const char *parents[] = {parent && *parent ? parent : "/tmp", "/tmp"};
    for (size_t i = 0; i < DRIVER_COUNT(parents); i++) {
        char *path = driver_format("%s/coaxcc-XXXXXX", parents[i]);
        struct leftovers *leftovers = interrupt_hold();
        const char *made = leftovers->directory = mkdtemp(path);
        interrupt_release();
        if (made) return made;
    }
    driver_fail("cannot make a temporary directory in %s: %s", parents[0], strerror(errno));
}

const char *scratch_path(const char *name) {
    static const char *directory;
    if (!directory) {
        directory = make_directory();
        setenv("TMPDIR", directory, 1); /* An interrupted compiler may leave its own files. */
    }
    return driver_format("%s/%s", directory, name);
}

FILE *scratch_create(const char *path) {
    interrupt_hold();
    /* ext4 writes a file to disk at once if it is truncated and filled again. */
    remove(path);
    FILE *file = fopen(path, "wbe");
    interrupt_release();
    if (!file) driver_fail("%s: %s", path, strerror(errno));
    return file;
}

void scratch_guard_output(const char *path) {
    interrupt_hold()->unfinished_output = path;
    interrupt_release();
}
