/* Sizes double. A small buffer's header counts towards its size, to fill a block of the pool; a
 * large one's does not, so that it holds a message whose size is a power of two. */
#include "io/buffer.h"

#include "io/driver.h"
#include "io/system.h"

#include <string.h>

enum {
    HEADER_SIZE = sizeof(struct coax__buffer),
    SMALLEST_SIZE = 128,
    SMALLEST_LARGE_CAPACITY = 2 * COAX__POOLED_SIZE_MAX,
    CACHE_SIZE_MAX = 16 * 1024 * 1024,
};

static size_t power_of_two_from(size_t size) {
    return (size_t)2 << (63 - __builtin_clzll((size - 1) | (SMALLEST_SIZE - 1)));
}

static bool is_small(size_t capacity) { return capacity <= COAX__POOLED_SIZE_MAX - HEADER_SIZE; }

static size_t class_of(size_t capacity) {
    return (size_t)__builtin_ctzll(capacity / SMALLEST_LARGE_CAPACITY);
}

static struct coax__buffer *take_large(struct coax__buffer_cache *cache, size_t capacity) {
    size_t size_class = class_of(capacity);
    struct coax__buffer *buffer =
        size_class < COAX__LARGE_BUFFER_CLASSES ? cache->unused[size_class] : NULL;
    if (!buffer) return coax__allocate(HEADER_SIZE + capacity, _Alignof(struct coax__buffer));
    cache->unused[size_class] = buffer->next;
    cache->unused_size -= capacity;
    return buffer;
}

/* An allocator keeps the pages of a freed block that has a live one above it. */
static void release_large(struct coax__buffer *buffer) {
    size_t capacity = buffer->capacity;
    coax__discard_bytes(buffer->bytes, capacity);
    coax__release(buffer, HEADER_SIZE + capacity);
}

static void give_large(struct coax__buffer_cache *cache, struct coax__buffer *buffer) {
    size_t size_class = class_of(buffer->capacity);
    if (coax__thread_loop->cx.unpooled) {
        coax__release(buffer, HEADER_SIZE + buffer->capacity);
    } else if (!cache->scratch && buffer->capacity == COAX__SCRATCH_SIZE) {
        cache->scratch = buffer;
    } else if (size_class < COAX__LARGE_BUFFER_CLASSES && cache->unused_size < CACHE_SIZE_MAX) {
        buffer->next = cache->unused[size_class];
        cache->unused[size_class] = buffer;
        cache->unused_size += buffer->capacity;
    } else {
        release_large(buffer);
    }
}

struct coax__buffer *coax__new_buffer(size_t capacity_min) {
    struct coax__buffer *buffer;
    size_t capacity;
    if (is_small(capacity_min)) {
        capacity = power_of_two_from(HEADER_SIZE + capacity_min) - HEADER_SIZE;
        buffer = coax__take_block(HEADER_SIZE + capacity);
    } else {
        capacity = power_of_two_from(capacity_min);
        if (capacity < SMALLEST_LARGE_CAPACITY) capacity = SMALLEST_LARGE_CAPACITY;
        buffer = take_large(&coax__this_io()->buffers, capacity);
    }
    *buffer = (struct coax__buffer){.capacity = capacity};
    return buffer;
}

void coax__drop_buffer(struct coax__buffer **place) {
    struct coax__buffer *buffer = *place;
    *place = buffer->next;
    if (is_small(buffer->capacity)) coax__give_block(buffer, HEADER_SIZE + buffer->capacity);
    else give_large(&coax__this_io()->buffers, buffer);
}

void coax__drop_buffers(struct coax__buffer **place) {
    while (*place) coax__drop_buffer(place);
}

void coax__refit_buffer(struct coax__buffer **place, size_t room) {
    coax_view bytes = coax__view_of(*place);
    struct coax__buffer *buffer = coax__new_buffer(bytes.size + room);
    if (*place) {
        memcpy(buffer->bytes, bytes.data, bytes.size);
        buffer->end = bytes.size;
        coax__drop_buffer(place);
        buffer->next = *place;
    }
    *place = buffer;
}

void coax__keep_scratch_buffer(void) {
    struct coax__buffer_cache *cache = &coax__this_io()->buffers;
    *cache->scratch = (struct coax__buffer){.capacity = COAX__SCRATCH_SIZE};
    cache->scratch = NULL;
}

static void release_unused(struct coax__buffer_cache *cache) {
    for (size_t size_class = 0; size_class < COAX__LARGE_BUFFER_CLASSES; size_class++)
        while (cache->unused[size_class])
            release_large(take_large(cache, cache->unused[size_class]->capacity));
}

int64_t coax__trim_buffers(struct coax__buffer_cache *cache) {
    if (!cache->unused_size) return COAX_NEVER;
    int64_t now = coax_now();
    if (!cache->trim_at) cache->trim_at = now + COAX_SECOND;
    if (now < cache->trim_at) return cache->trim_at;
    release_unused(cache);
    cache->trim_at = 0;
    return COAX_NEVER;
}

void coax__empty_buffer_cache(struct coax__buffer_cache *cache) {
    release_unused(cache);
    if (cache->scratch) release_large(cache->scratch);
}
