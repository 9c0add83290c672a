/* The public writes, and their path for a small write that need not wait. It is taken whole, and
 * then sent at once, held, or made part of the turn's batch.
 *
 * That path is inlined into each of them. After a system call the processor has forgotten where
 * functions return to, so every level of calls around one costs a misprediction. */
#include "io/stream/write.h"

#include "backend/direct.h"

#include <string.h>

/* Room for the replies that follow a held one. */
enum { FIRST_HELD_CAPACITY = 2000 };

/* What write_small gives besides 0 and errors. */
enum { NOT_TAKEN = 1, IN_BATCH };

COAX__INLINE bool has_input(const coax_stream *s) {
    return s->input && (coax__buffer_size(s->input) || s->input->next);
}

/* Only replies join a batch. A task that just writes would otherwise get one write in a turn. */
COAX__INLINE bool may_join_batch(const coax_stream *s) {
    return coax__this_io()->requests_unanswered && coax__is_socket(&s->handle);
}

/* A length or a checksum is not worth a call. */
COAX__INLINE void copy_part(char *to, const char *from, size_t size) {
    if (size > sizeof(uint64_t)) {
        memcpy(to, from, size);
    } else if (size >= sizeof(uint32_t)) {
        size_t last = size - sizeof(uint32_t);
        memcpy(to, from, sizeof(uint32_t));
        memcpy(to + last, from + last, sizeof(uint32_t));
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

COAX__INLINE void gather(char *to, size_t size, const coax_view *parts, size_t count,
                         size_t header_size) {
    if (header_size) coax__put_frame_header(to, size - header_size);
    to += header_size;
    for (size_t i = 0; i < count; i++) {
        size_t part_size = parts[i].size;
        copy_part(to, parts[i].data, part_size);
        to += part_size;
    }
}

static COAX__COLD int keep_unsent(coax_stream *s, const char *bytes, size_t size,
                                  ptrdiff_t result) {
    if (result < 0 && result != -EAGAIN) {
        coax__fail_output(s, (int)result);
    } else {
        size_t sent = result < 0 ? 0 : (size_t)result;
        coax__append(&coax__extra(s)->output, (coax_view){bytes + sent, size - sent});
        coax__push_output(s);
    }
    return coax__output_status(s);
}

COAX__INLINE int send_directly(coax_stream *s, size_t size, const coax_view *parts, size_t count,
                               size_t header_size) {
    const char *bytes;
    if (count == 1 && !header_size) {
        bytes = parts->data;
    } else {
        char *scratch = coax__scratch_buffer()->bytes;
        gather(scratch, size, parts, count, header_size);
        bytes = scratch;
    }
    ptrdiff_t result = coax__send_now(&s->handle, bytes, size);
    return result == (ptrdiff_t)size ? 0 : keep_unsent(s, bytes, size, result);
}

/* Returns where in the output to put the bytes, or NULL if it may not take them now. */
static char *extend_output(coax_stream *s, size_t size) {
    struct coax__stream_extra *extra = coax__extra(s);
    if (extra->turn_taken || coax__write_refusal(s) || !coax__can_keep(extra, size)) return NULL;
    if (!extra->output) extra->output = coax__new_buffer(has_input(s) ? FIRST_HELD_CAPACITY : size);
    return coax__extend(coax__output_tail(extra), size);
}

static int dispatch_output(coax_stream *s) {
    if (has_input(s)) {
        coax__hold_output(s);
    } else if (may_join_batch(s) && !s->extra->sending) {
        coax__this_io()->requests_unanswered--;
        coax__start_sending(s);
        return IN_BATCH;
    } else {
        size_t unanswered = coax__this_io()->requests_unanswered;
        coax__push_output(s);
        /* The stream below a layer has joined. */
        if (coax__this_io()->requests_unanswered < unanswered) return IN_BATCH;
    }
    return coax__output_status(s);
}

COAX__INLINE int write_small(coax_stream *s, const coax_view *parts, size_t count,
                             size_t header_size) {
    size_t size = header_size + coax__size_of_parts(parts, count);
    if (!size || size > COAX__SMALL_WRITE_MAX) return NOT_TAKEN;
    struct coax__stream_extra *extra = s->extra;
    if (!extra && !has_input(s) && !may_join_batch(s))
        return send_directly(s, size, parts, count, header_size);

    /* Output that is held has met no error, and the kernel does not have it. */
    bool is_held = extra && extra->in_held.next && !extra->turn_taken && !extra->writes_through;
    char *room = is_held && coax__has_room(extra->output, size) ? coax__extend(&extra->output, size)
                                                                : extend_output(s, size);
    if (!room) return NOT_TAKEN;
    bool stays_held = is_held && has_input(s);
    gather(room, size, parts, count, header_size);
    return stays_held ? 0 : dispatch_output(s);
}

COAX__INLINE int try_write(coax_stream *s, const coax_view *parts, size_t count,
                           size_t header_size) {
    coax__check_loop(&s->handle);
    return coax__pass_checkpoint(&coax__thread_loop->cx) ? write_small(s, parts, count, header_size)
                                                         : NOT_TAKEN;
}

COAX__INLINE int try_write_one(coax_stream *s, const void *buf, size_t size, size_t header_size) {
    return try_write(s, &(coax_view){buf, size}, 1, header_size);
}

static co_async int await_batch(coax_stream *s) {
    s->handle.users++;
    co_defer coax__leave_stream(s);
    /* The bytes are taken, so a cancellation of this wait comes too late to count. */
    co_await coax_wait(&coax__this_io()->batch, NULL);
    return coax__output_status(s);
}

static co_async int write_slowly(coax_stream *s, const coax_view *parts, size_t count,
                                 size_t header_size) {
    s->handle.users++;
    co_defer coax__leave_stream(s);
    co_try co_await coax__checkpoint(&s->handle);
    int result = write_small(s, parts, count, header_size);
    if (result == NOT_TAKEN) return co_await coax__write_long(s, parts, count, header_size);
    return result == IN_BATCH ? co_await await_batch(s) : result;
}

/* Each takes over from a try that gave NOT_TAKEN or IN_BATCH. Named so that they leave no frame. */

static co_async int coax__finish_write(coax_stream *s, int state, const coax_view *parts,
                                       size_t count, size_t header_size) {
    if (state == IN_BATCH) return co_await await_batch(s);
    return co_await write_slowly(s, parts, count, header_size);
}

static co_async int coax__finish_one(coax_stream *s, int state, const void *buf, size_t size,
                                     size_t header_size) {
    if (state == IN_BATCH) return co_await await_batch(s);
    coax_view part = {buf, size};
    return co_await write_slowly(s, &part, 1, header_size);
}

co_async int coax_write(coax_stream *s, const void *buf, size_t size) {
    int result = try_write_one(s, buf, size, 0);
    if (result <= 0) return result;
    return co_await coax__finish_one(s, result, buf, size, 0);
}

co_async int coax_write_frame(coax_stream *s, const void *buf, size_t size) {
    int result = try_write_one(s, buf, size, COAX__FRAME_HEADER_SIZE);
    if (result <= 0) return result;
    return co_await coax__finish_one(s, result, buf, size, COAX__FRAME_HEADER_SIZE);
}

co_async int coax_writev(coax_stream *s, const coax_view *parts, size_t count) {
    int result = try_write(s, parts, count, 0);
    if (result <= 0) return result;
    return co_await coax__finish_write(s, result, parts, count, 0);
}

co_async int coax_write_framev(coax_stream *s, const coax_view *parts, size_t count) {
    int result = try_write(s, parts, count, COAX__FRAME_HEADER_SIZE);
    if (result <= 0) return result;
    return co_await coax__finish_write(s, result, parts, count, COAX__FRAME_HEADER_SIZE);
}
