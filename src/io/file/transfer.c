/* Moving a file's bytes. A read takes what the page cache has on the spot, and waits for the disk
 * in the back end if that can, or else on the blocking pool. Writes always go to the pool: few file
 * systems can promise that one will not wait. */
#define _GNU_SOURCE
#include "io/file/file.h"

#include "backend/direct.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Bounds the time for which one read's copying keeps the loop. */
enum { READ_SIZE_MAX = 1024 * 1024 };

static ptrdiff_t read_now(int descriptor, void *buffer, size_t size, int64_t offset, int flags) {
    struct iovec vector = {buffer, size};
    ptrdiff_t result;
    do {
        result = coax__or_errno(preadv64v2(descriptor, &vector, 1, offset, flags));
    } while (result == -EINTR);
    return result;
}

/* Linux 5.9 and 5.10 can answer RWF_NOWAIT with 0 before the end: see BUGS in preadv2(2). */
static bool is_at_end(int descriptor, int64_t offset) {
    struct statx status;
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_SIZE, &status) < 0)
        return false;
    if (offset == COAX__AT_POSITION) offset = lseek64(descriptor, 0, SEEK_CUR);
    return offset >= 0 && (uint64_t)offset >= status.stx_size;
}

struct awaited_read {
    struct coax__file_read request;
    coax_waitlist reader;
};

static void wake_reader(struct coax__file_read *request, ptrdiff_t result) {
    coax_wake_all(&((struct awaited_read *)request)->reader, (int)result);
}

static co_async ptrdiff_t read_in_back_end(int descriptor, void *buffer, unsigned size,
                                           int64_t offset) {
    struct awaited_read read = {.request = {wake_reader, buffer, size, descriptor, offset}};
    coax__this_backend()->start_file_read(coax__this_backend(), &read.request);
    co_shield { return co_await coax_wait(&read.reader, NULL); }
}

co_async ptrdiff_t coax__read_file(int descriptor, void *buffer, size_t size, int64_t offset) {
    if (!size) return 0;
    if (size > READ_SIZE_MAX) size = READ_SIZE_MAX;
    ptrdiff_t result = read_now(descriptor, buffer, size, offset, RWF_NOWAIT);
    if (result > 0 || (!result && is_at_end(descriptor, offset))) return result;
    /* Where RWF_NOWAIT is refused, io_uring would need a thread as well. */
    if (result == -EAGAIN && coax__this_backend()->start_file_read)
        return co_await read_in_back_end(descriptor, buffer, (unsigned)size, offset);
    co_offload { return read_now(descriptor, buffer, size, offset, 0); }
}

static bool is_cached(int descriptor, int64_t offset) {
    char byte;
    return read_now(descriptor, &byte, 1, offset, RWF_NOWAIT) == 1;
}

/* The ends stand for the whole, since pages come and go in runs. */
co_async int coax__cache_file(int descriptor, size_t size, int64_t offset) {
    int64_t end = offset + (int64_t)size;
    if (is_cached(descriptor, offset) && is_cached(descriptor, end - 1)) return 0;
    struct coax__buffer *unused = coax__new_buffer(size);
    co_defer coax__drop_buffer(&unused);
    for (ptrdiff_t more = 1; more && offset < end; offset += more)
        more = co_try co_await coax__read_file(descriptor, unused->bytes, end - offset, offset);
    return 0;
}

static int write_now(int descriptor, const char *bytes, size_t size, int64_t offset) {
    while (size) {
        ptrdiff_t written =
            coax__or_errno(offset == COAX__AT_POSITION ? write(descriptor, bytes, size)
                                                       : pwrite64(descriptor, bytes, size, offset));
        if (written == -EINTR) continue;
        if (written <= 0) return written ? (int)written : -EIO;
        bytes += written;
        size -= (size_t)written;
        if (offset != COAX__AT_POSITION) offset += written;
    }
    return 0;
}

co_async int coax__write_file(int descriptor, const void *bytes, size_t size, int64_t offset) {
    /* At exit nobody is kept waiting, and the pool may have no thread to spare. */
    if (coax__this_io()->is_ending) return write_now(descriptor, bytes, size, offset);
    co_offload { return write_now(descriptor, bytes, size, offset); }
}
