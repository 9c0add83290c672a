#include "translator/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_SIZE = 256 * 1024, ALIGNMENT = _Alignof(void *), FIRST_CAPACITY = 4 };

struct arena_chunk {
    struct arena_chunk *next;
};

static char *add_chunk(struct arena *arena, size_t size) {
    struct arena_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) {
        (void)fputs("coaxcc: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return (char *)(chunk + 1);
}

void *arena_allocate(struct arena *arena, size_t size) {
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > CHUNK_SIZE / 4) return add_chunk(arena, size);
    if (size > arena->left) {
        arena->cursor = add_chunk(arena, CHUNK_SIZE);
        arena->left = CHUNK_SIZE;
    }
    void *block = arena->cursor;
    arena->cursor += size;
    arena->left -= size;
    return block;
}

void arena_free(struct arena *arena) {
    for (struct arena_chunk *chunk; (chunk = arena->chunks);) {
        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (struct arena){0};
}

char *arena_copy(struct arena *arena, const char *text, size_t length) {
    return memcpy(arena_allocate(arena, length + 1), text, length);
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);
    char *text = arena_allocate(arena, size);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_size) {
    if (count < *capacity) return items;
    *capacity = count ? 2 * count : FIRST_CAPACITY;
    void *grown = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}
