/* Once warm, requests and connections ask the allocator for nothing. */
#include "platform/platform.h"
#include "support.h"

#include <malloc.h>

static size_t allocations;

static void *allocate(void *state, size_t size, size_t alignment) {
    ++*(size_t *)state;
    return memalign(alignment, size);
}

static void release(void *state, void *block, size_t size) {
    (void)state;
    (void)size;
    free(block);
}

static co_async void answer(coax_stream *peer) {
    coax_view body;
    while (co_await coax_read_frame(peer, &body) > 0)
        CHECK_EQ(0, co_await coax_write_frame(peer, body.data, body.size));
}

static co_async void connection(void) {
    struct pair pair = co_await open_pair(TCP);
    co_scope {
        co_spawn answer(pair.far);
        for (size_t i = 0; i < 60; i++) {
            size_t size = (size_t[]){64, 1024, 20000}[i % 3];
            coax_view body;
            CHECK_EQ(0, co_await coax_write_frame(pair.near, pattern(), size));
            co_timeout (COAX_NEVER) { CHECK_EQ(1, co_await coax_read_frame(pair.near, &body)); }
        }
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
    co_await close_pair(pair);
}

/* A rare order of events can still need one block more than any before, and unused large buffers
 * are let go every second. So this looks for a run of connections that needs none. */
static co_async void no_allocation_once_warm(void) {
    int quiet = 0;
    for (int i = 0; i < 200 && quiet < 10; i++) {
        size_t earlier = allocations;
        co_await connection();
        quiet = allocations == earlier ? quiet + 1 : 0;
    }
    CHECK(allocations > 0);
    /* Under ASan the pool is off, and LeakSanitizer checks this run instead. */
    if (coax__memory_is_watched()) return;
    /* libuv needs a handle for each connection. */
    if (strcmp(coax_backend(), "libuv") != 0) CHECK_EQ(10, quiet);
}

int main(void) {
    coax_set_allocator((coax_allocator){allocate, release, &allocations});
    RUN(no_allocation_once_warm());
}
