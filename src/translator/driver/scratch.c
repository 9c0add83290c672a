#include "scratch.h"

#include "interrupt.h"
#include "system.h"

#include <errno.h>
#include <string.h>

const char *scratch_path(const char *name) {
    static const char *directory;
    if (!directory) {
        struct leftovers *leftovers = interrupt_hold();
        directory = leftovers->directory = system_make_temporary_directory();
        interrupt_release();
        if (!directory) driver_fail("cannot make a temporary directory: %s", strerror(errno));
    }
    return driver_format("%s/%s", directory, name);
}

FILE *scratch_create(const char *path) {
    interrupt_hold();
    /* ext4 writes a file to disk at once if it is truncated and filled again. */
    remove(path);
    FILE *file = system_create_file(path);
    interrupt_release();
    if (!file) driver_fail("%s: %s", path, strerror(errno));
    return file;
}

void scratch_guard_output(const char *path) {
    interrupt_hold()->unfinished_output = path;
    interrupt_release();
}
