/* The buffers that a stream borrows while it holds data. No buffer is NULL, and counts as empty.
 *
 * Bytes must not move while a view or the kernel points at them, so what does not fit behind them
 * goes into a second buffer, `next`, which nobody points into. There is never a third. */
#ifndef COAX_IO_BUFFER_H
#define COAX_IO_BUFFER_H

#include <coax.h>

#include <stdbool.h>

enum { COAX__SCRATCH_SIZE = 256 * 1024, COAX__LARGE_BUFFER_CLASSES = 8 };

struct coax__buffer {
    struct coax__buffer *next;
    size_t start, end, capacity;
    char bytes[];
};

/* Buffers too large for the thread's pool, kept for up to a second. */
struct coax__buffer_cache {
    struct coax__buffer *scratch; /* stays */
    struct coax__buffer *unused[COAX__LARGE_BUFFER_CLASSES];
    size_t unused_size;
    int64_t trim_at;
};

struct coax__buffer *coax__new_buffer(size_t capacity_min);

/* Frees the first buffer, and puts the second in its place. */
void coax__drop_buffer(struct coax__buffer **place);

void coax__drop_buffers(struct coax__buffer **place);

/* Moves the first buffer's bytes to a new one that has this much room behind them. */
void coax__refit_buffer(struct coax__buffer **place, size_t room);

static inline size_t coax__buffer_size(const struct coax__buffer *buffer) {
    return buffer ? buffer->end - buffer->start : 0;
}

static inline size_t coax__total_size(const struct coax__buffer *first) {
    return first ? coax__buffer_size(first) + coax__buffer_size(first->next) : 0;
}

static inline bool coax__has_room(const struct coax__buffer *buffer, size_t room) {
    return buffer && buffer->capacity - buffer->end >= room;
}

static inline coax_view coax__view_of(const struct coax__buffer *buffer) {
    if (!buffer) return (coax_view){"", 0};
    return (coax_view){buffer->bytes + buffer->start, buffer->end - buffer->start};
}

/* Returns where that much room begins. It may move the bytes. */
static inline char *coax__reserve(struct coax__buffer **place, size_t room) {
    if (!coax__has_room(*place, room)) coax__refit_buffer(place, room);
    return (*place)->bytes + (*place)->end;
}

/* Returns where to put that many more bytes. It may move the others. */
static inline char *coax__extend(struct coax__buffer **place, size_t size) {
    char *room = coax__reserve(place, size);
    (*place)->end += size;
    return room;
}

static inline void coax__append(struct coax__buffer **place, coax_view bytes) {
    if (bytes.size) __builtin_memcpy(coax__extend(place, bytes.size), bytes.data, bytes.size);
}

/* Makes coax__scratch_buffer() the caller's own. */
void coax__keep_scratch_buffer(void);

/* Returns unused buffers to the system if it is time. Returns when to call it again. */
int64_t coax__trim_buffers(struct coax__buffer_cache *cache);

void coax__empty_buffer_cache(struct coax__buffer_cache *cache);

#endif
