/* Writes whose bytes come from a file. */
#define _GNU_SOURCE
#include "io/stream/write.h"

#include "backend/direct.h"
#include "io/file/file.h"

#include <unistd.h>

/* Bounds the time that one call keeps the loop. */
enum { SENDFILE_SIZE_MAX = 256 * 1024 };

struct file_source {
    struct coax__source source;
    int file;
    uint64_t offset, cached_until;
};

static co_async int cache_next_piece(struct coax__source *source) {
    struct file_source *self = (struct file_source *)source;
    if (self->offset < self->cached_until) return 0;
    size_t size = source->left < SENDFILE_SIZE_MAX ? (size_t)source->left : SENDFILE_SIZE_MAX;
    if (self->offset > (uint64_t)INT64_MAX - size) return -EINVAL;
    self->cached_until = self->offset + size;
    return co_await coax__cache_file(self->file, size, (int64_t)self->offset);
}

static size_t next_size(const struct file_source *self, size_t size_max) {
    size_t cached = (size_t)(self->cached_until - self->offset);
    return cached < size_max ? cached : size_max;
}

static int advance(struct file_source *self, ptrdiff_t result) {
    if (result <= 0) return result ? (int)result : -ENODATA;
    self->offset += (size_t)result;
    self->source.left -= (size_t)result;
    return 0;
}

static int send_from_file(struct coax__source *source, const struct coax__handle *stream) {
    struct file_source *self = (struct file_source *)source;
    if (((const coax_stream *)stream)->extra->is_blocking) return -EAGAIN;
    ptrdiff_t result =
        coax__sendfile_now(stream, self->file, self->offset, next_size(self, SENDFILE_SIZE_MAX));
    /* Not every pair of descriptors has sendfile, but each can be copied between. */
    return advance(self, result == -EINVAL ? -EAGAIN : result);
}

static int copy_from_file(struct coax__source *source, struct coax__buffer **to, size_t size_max) {
    struct file_source *self = (struct file_source *)source;
    size_t size = next_size(self, size_max);
    if (!size) return 0; /* a send has just used up what was cached */
    char *scratch = coax__scratch_buffer()->bytes;
    ptrdiff_t result = coax__or_errno(pread64(self->file, scratch, size, (off64_t)self->offset));
    if (result > 0) coax__append(to, (coax_view){scratch, (size_t)result});
    return advance(self, result);
}

co_async int coax_sendfile(coax_stream *s, int file, uint64_t offset, uint64_t size) {
    coax__add_user(&s->handle);
    co_defer coax__leave_stream(s);
    co_try co_await coax__checkpoint(&s->handle);
    struct file_source self = {
        .source = {.send = send_from_file,
                   .copy = copy_from_file,
                   .prepare = cache_next_piece,
                   .left = size},
        .file = file,
        .offset = offset,
    };
    return co_await coax__write_from(s, &self.source);
}
