/* Memory that lives as long as one translation, and is freed all at once. */
#ifndef COAX_TRANSLATOR_ARENA_H
#define COAX_TRANSLATOR_ARENA_H

#include <stdarg.h>
#include <stddef.h>

struct arena {
    struct arena_chunk *chunks;
    char *cursor;
    size_t left;
};

/* Zeroed. Running out of memory ends the program with a message. */
void *arena_allocate(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

char *arena_copy(struct arena *arena, const char *text, size_t length);
__attribute__((format(printf, 2, 3))) char *arena_format(struct arena *arena, const char *format,
                                                         ...);

__attribute__((format(printf, 2, 0))) char *arena_vformat(struct arena *arena, const char *format,
                                                          va_list arguments);

#define arena_new(arena, T) ((T *)arena_allocate(arena, sizeof(T)))

#define VECTOR(T)                                                                                  \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* Returns `items`, or a copy with room for one more. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_size);

#define vector_push(arena, vector, item)                                                           \
    ((vector)->items = arena_make_room(arena, (vector)->items, (vector)->count,                    \
                                       &(vector)->capacity, sizeof(__typeof__(*(vector)->items))), \
     (void)((vector)->items[(vector)->count++] = (item)))

#endif
