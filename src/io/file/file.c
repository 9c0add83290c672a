/* Opening, closing and asking about files. All of it goes to the blocking pool: io_uring would only
 * pass most of it to threads of its own. */
#define _GNU_SOURCE
#include "io/file/file.h"

#include "backend/direct.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct coax_file {
    struct coax__handle handle; /* its waiter is a close */
};

static int begin_call(coax_file *file) {
    coax__check_loop(&file->handle);
    if (file->handle.closed) return -EBADF;
    file->handle.users++;
    return 0;
}

static void end_call(coax_file *file) {
    if (--file->handle.users == 1) coax_wake_all(&file->handle.waiters, 0);
}

static bool is_valid_range(uint64_t offset, size_t size) {
    return size <= PTRDIFF_MAX && offset <= (uint64_t)INT64_MAX - size;
}

/* Opening a named pipe would otherwise wait for its other end, out of cancellation's reach. */
static int open_without_waiting(const char *path, int flags, int mode) {
    int descriptor =
        co_try coax__int_or_errno(open64(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, mode));
    fcntl(descriptor, F_SETFL, flags & ~O_NONBLOCK);
    return descriptor;
}

int coax__file_mode(int descriptor) {
    struct statx status;
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) < 0)
        return -errno;
    return status.stx_mode & S_IFMT;
}

co_async int coax__open_file_descriptor(const char *path, int flags, int mode) {
    co_try coax_cancelled();
    co_try coax__start_io();
    co_offload { return open_without_waiting(path, flags, mode); }
}

co_async int coax__close_file_descriptor(int descriptor) {
    /* Linux has freed the descriptor even after EINTR. */
    co_offload { return close(descriptor) < 0 && errno != EINTR ? -errno : 0; }
}

co_async int coax_file_open(coax_file **out, const char *path, int flags, int mode) {
    *out = NULL;
    int descriptor = co_try co_await coax__open_file_descriptor(path, flags, mode);
    *out = coax__take_block(sizeof **out);
    (*out)->handle = coax__new_handle(descriptor, COAX__FILE);
    return 0;
}

co_async int coax_file_close(coax_file *file) {
    if (!file) return 0;
    coax__check_loop(&file->handle);
    if (file->handle.closed) return -EBADF;
    file->handle.closed = true;
    co_defer coax__give_block(file, sizeof *file);
    if (file->handle.users > 1)
        co_shield { co_await coax_wait(&file->handle.waiters, NULL); }
    return co_await coax__close_file_descriptor(file->handle.descriptor);
}

int coax_file_descriptor(const coax_file *file) { return file->handle.descriptor; }

co_async ptrdiff_t coax_file_read(coax_file *file, void *buf, size_t size, uint64_t offset) {
    co_try begin_call(file);
    co_defer end_call(file);
    if (!is_valid_range(offset, size)) return -EINVAL;
    size_t done = 0;
    do {
        co_try co_await coax_checkpoint();
        ptrdiff_t more = co_try co_await coax__read_file(
            file->handle.descriptor, (char *)buf + done, size - done, (int64_t)(offset + done));
        if (!more) break;
        coax__charge_for((size_t)more);
        done += (size_t)more;
    } while (done < size);
    return (ptrdiff_t)done;
}

co_async int coax_file_write(coax_file *file, const void *buf, size_t size, uint64_t offset) {
    co_try begin_call(file);
    co_defer end_call(file);
    if (!is_valid_range(offset, size)) return -EINVAL;
    co_try coax_cancelled();
    return co_await coax__write_file(file->handle.descriptor, buf, size, (int64_t)offset);
}

co_async int coax_file_sync(coax_file *file) {
    co_try begin_call(file);
    co_defer end_call(file);
    co_try coax_cancelled();
    int descriptor = file->handle.descriptor;
    co_offload { return coax__int_or_errno(fsync(descriptor)); }
}

static co_async int stat_at(int descriptor, const char *path, int flags, coax_file_status *out) {
    co_try coax_cancelled();
    co_offload {
        struct stat64 status;
        if (fstatat64(descriptor, path, &status, flags) < 0) return -errno;
        /* Unsigned, so that a time beyond the year 2262 wraps instead of overflowing. */
        uint64_t modified = (uint64_t)status.st_mtim.tv_sec * COAX_SECOND + status.st_mtim.tv_nsec;
        *out = (coax_file_status){(uint64_t)status.st_size, (int64_t)modified, status.st_mode};
    }
    return 0;
}

co_async int coax_file_stat(coax_file *file, coax_file_status *out) {
    co_try begin_call(file);
    co_defer end_call(file);
    return co_await stat_at(file->handle.descriptor, "", AT_EMPTY_PATH, out);
}

co_async int coax_stat(coax_file_status *out, const char *path) {
    return co_await stat_at(AT_FDCWD, path, 0, out);
}
