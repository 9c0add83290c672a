/* What is allocated, as a replaced allocator sees it. */
#include "platform/platform.h"
#include "scenario.h"

#include <coax/abi.h>

enum { BIG = 8192 };

static size_t in_use, allocations;
static int failures_left, handler_calls;

static void *allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    if (failures_left && failures_left--) return NULL;
    in_use += size;
    allocations++;
    return coax__system_allocate(size, alignment);
}

static void release(void *state, void *block, size_t size) {
    (void)state;
    in_use -= size;
    coax__system_release(block);
}

static co_async int adds(int a, int b) { return co_await later(a) + co_await later(b); }

static co_async void nothing_without_suspension(void) {
    really_suspends = false;
    int result = 0;
    co_scope {
        size_t before = allocations;
        for (int i = 0; i < 100; i++) result = co_spawn adds(co_await adds(i, 1), 1);
        CHECK_EQ(before, allocations);
    }
    CHECK_EQ(101, result);
    really_suspends = true;
}

static co_async size_t peek(char *buffer) {
    buffer[0] = 1;
    co_await coax_reschedule();
    return in_use;
}

static co_async size_t holds_two_in_turn(void) {
    size_t first;
    {
        char buffer[BIG];
        first = co_await peek(buffer);
    }
    char buffer[BIG];
    size_t second = co_await peek(buffer);
    return first > second ? first : second;
}

static co_async size_t wrap(int wrappers) {
    return wrappers ? co_await wrap(wrappers - 1) : co_await holds_two_in_turn();
}

static co_async void large_locals_are_stored_once(void) {
    size_t before = in_use;
    size_t taken = co_await wrap(10) - before;
    CHECK(taken >= BIG && taken < BIG + 1024);
}

static void count_call(size_t size) {
    CHECK(size > 0);
    handler_calls++;
}

static co_async void handler_gets_another_try(void) {
    coax_set_memory_handler(count_call);
    failures_left = 3;
    char unpooled[COAX__POOLED_SIZE_MAX + 1];
    co_await peek(unpooled);
    CHECK_EQ(3, handler_calls);
}

static co_async long descend(long depth) {
    return depth ? co_await descend(depth - 1) + 1 : co_await later(0);
}

static co_async void deep_stacks_shrink(void) {
    size_t before = in_use;
    CHECK_EQ(200000, co_await descend(200000));
    co_await later(0);
    CHECK(in_use < before + (size_t)256 * 1024);
}

static co_async void everything(void) {
    co_await nothing_without_suspension();
    co_await large_locals_are_stored_once();
    co_await handler_gets_another_try();
    co_await deep_stacks_shrink();
}

int main(void) {
    coax_set_allocator((coax_allocator){allocate, release, NULL});
    return coax_run(co_task(everything()));
}
