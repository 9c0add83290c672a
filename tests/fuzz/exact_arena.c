/* An arena with one allocation for each object, so that ASan sees where each ends. */
#include "translator/arena.h"

#include <stdlib.h>

struct arena_chunk {
    struct arena_chunk *next;
    void *object;
};

void *arena_allocate(struct arena *arena, size_t size) {
    struct arena_chunk *chunk = malloc(sizeof *chunk);
    if (!chunk) abort();
    *chunk = (struct arena_chunk){arena->chunks, calloc(1, size)};
    arena->chunks = chunk;
    return chunk->object;
}

void arena_free(struct arena *arena) {
    for (struct arena_chunk *chunk; (chunk = arena->chunks);) {
        arena->chunks = chunk->next;
        free(chunk->object);
        free(chunk);
    }
}
