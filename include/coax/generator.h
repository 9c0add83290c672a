/* The pull form of generators, for zipping two of them or keeping one in a struct:
 *
 *     coax_iterator(int) numbers = co_begin(count_to(3));
 *     co_defer coax_stop(numbers);
 *     for (int n; coax_next(numbers, &n) > 0;) ...
 *
 * An iterator belongs to the thread that began it. Use from another aborts with a message. */
#ifndef COAX_GENERATOR_H
#define COAX_GENERATOR_H

#include <coax/keywords.h>

/* The types that co_begin gives for a co_generator T, and for a co_async one. They are opaque
 * pointers, shaped only so that the compiler checks T and the kind. */
#define coax_iterator(T) __typeof__(__typeof__(T)(*)[1])
#define coax_async_iterator(T) __typeof__(__typeof__(T)(*)[2])

/* Runs the generator to its next co_yield and stores the value in *out, which must be a T.
 * Returns: 1 with a value; 0 at the end; or the error that a co_try ended it with. After the end it
 *          keeps giving the same answer. -EBUSY, without effect, while another task waits for a
 *          value: tasks that share an async iterator need a mutex round this call.
 * Cancel:  an async generator runs in the caller's scope. */
#define coax_next(iterator, out)                                                                   \
    coax__next(coax__own(COAX__SELF(iterator, 1)), COAX__OUT(iterator, out))
#define coax_next_async(iterator, out)                                                             \
    coax__next_async(coax__own(COAX__SELF(iterator, 2)), COAX__OUT(iterator, out))

/* Ends the generator as if its co_yield were return, and frees it. Needed once for every co_begin,
 * whether or not it reached its end. NULL is allowed. Aborts with a message if a task waits for a
 * value. */
#define coax_stop(iterator) coax__stop(coax__own(COAX__SELF(iterator, 1)))
#define coax_stop_async(iterator) coax__stop_async(coax__own(COAX__SELF(iterator, 2)))

/* The rest is not API. */

#define COAX__SELF(iterator, kind)                                                                 \
    ((coax__generator *)(void *)__extension__ _Generic((iterator),                                 \
                                                       __typeof__ (**(iterator))(*)[kind]          \
                                                       : (iterator)))
#define COAX__OUT(iterator, out) (__extension__ _Generic((out), __typeof__(**(iterator)) * : (out)))

typedef struct coax__generator coax__generator;

/* A generator takes this after its own parameters. Its first call saves them and sets `step`. */
struct coax__generator {
    union {
        void (*plain)(coax__generator *self);
        co_async void (*async)(coax__generator *self);
    } step;
    void *out;  /* where the next value goes; NULL asks the generator to stop */
    int status; /* positive until it ends */
    char *frame;
    size_t frame_capacity;
    coax__context *cx;
    coax__word small_frame[8]; /* where `frame` points unless it has outgrown it */
};

coax__generator *coax__new_generator(void);
coax__generator *coax__own(coax__generator *self); /* checks the thread */
void coax__grow_generator(coax__generator *self, size_t frame_size);
void coax__stop(coax__generator *self);
co_async void coax__stop_async(coax__generator *self);
co_async int coax__next_async(coax__generator *self, void *out);

COAX__INLINE int coax__next(coax__generator *self, void *out) {
    self->out = out;
    if (self->status > 0) self->step.plain(self);
    return self->status;
}

COAX__INLINE void *coax__generator_frame(coax__generator *self, size_t frame_size) {
    if (frame_size > sizeof self->small_frame && frame_size > self->frame_capacity)
        coax__grow_generator(self, frame_size);
    return self->frame;
}

#endif
