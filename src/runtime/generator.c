/* A generator's state between two of its values. */
#include "runtime/loop.h"

#include <coax/generator.h>

enum { ALIGNMENT = sizeof(coax__word) };

/* The statuses of one that has not ended. Only an async one is ever seen to be running. */
enum { RESTING = 1, RUNNING };

coax__generator *coax__new_generator(void) {
    coax__context *cx = &coax__this_loop()->cx;
    coax__generator *self = coax__take(cx, sizeof *self, ALIGNMENT);
    self->status = RESTING;
    self->frame = (char *)self->small_frame;
    self->frame_capacity = 0;
    self->cx = cx;
    return self;
}

coax__generator *coax__own(coax__generator *self) {
    if (!self || coax__loop_of(self->cx) == coax__thread_loop) return self;
    coax__log("coax: an iterator was used outside the thread that began it");
    coax__abort();
}

static void free_large_frame(coax__generator *self) {
    if (self->frame_capacity) coax__give(self->cx, self->frame, self->frame_capacity, ALIGNMENT);
}

/* The old frame has been restored by now, so nothing needs copying. */
void coax__grow_generator(coax__generator *self, size_t frame_size) {
    free_large_frame(self);
    self->frame = coax__take(self->cx, frame_size, ALIGNMENT);
    self->frame_capacity = frame_size;
}

static void free_generator(coax__generator *self) {
    free_large_frame(self);
    coax__give(self->cx, self, sizeof *self, ALIGNMENT);
}

void coax__stop(coax__generator *self) {
    if (!self) return;
    coax__next(self, NULL);
    free_generator(self);
}

co_async int coax__next_async(coax__generator *self, void *out) {
    if (self->status != RESTING) return self->status == RUNNING ? -EBUSY : self->status;
    self->out = out;
    self->status = RUNNING;
    co_await self->step.async(self);
    if (self->status == RUNNING) self->status = RESTING;
    return self->status;
}

co_async void coax__stop_async(coax__generator *self) {
    if (!self) return;
    if (self->status == RUNNING) {
        coax__log("coax: an iterator was stopped while another task waited for its next value");
        coax__abort();
    }
    co_await coax__next_async(self, NULL);
    free_generator(self);
}
