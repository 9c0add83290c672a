// The stackful reference: Boost.Context fibers under a minimal FIFO scheduler. Stacks are 16 KiB,
// pooled, and have no guard page (a million guard pages exceed the default limit on mappings).
#include <sys/mman.h>

#include <boost/context/fiber.hpp>
#include <vector>

#include "../common/bench.h"

namespace ctx = boost::context;

struct Stacks {
    static constexpr size_t kSize = 16 << 10, kPerChunk = 4096;
    static inline std::vector<void *> spare;
    static inline char *chunk;
    static inline size_t left;

    // The tops are staggered so that they do not all fall in the same cache sets.
    ctx::stack_context allocate() {
        ctx::stack_context s;
        s.size = kSize - 4096;
        if (!spare.empty()) {
            s.sp = spare.back();
            spare.pop_back();
            return s;
        }
        if (!left) {
            void *p = mmap(nullptr, kSize * kPerChunk, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
            if (p == MAP_FAILED) abort();
            chunk = static_cast<char *>(p);
            left = kPerChunk;
        }
        s.sp = chunk + left * kSize - left % 12 * 256;
        left--;
        return s;
    }
    void deallocate(ctx::stack_context &s) { spare.push_back(s.sp); }
};

struct Fiber {
    Fiber *next;
    ctx::fiber context;
};

struct Fifo {
    Fiber *head = nullptr, **tail = &head;
    void push(Fiber *f) {
        f->next = nullptr;
        *tail = f;
        tail = &f->next;
    }
    Fiber *pop() {
        Fiber *f = head;
        if (!(head = f->next)) tail = &head;
        return f;
    }
};

static Fifo ready;
static Fiber scheduler, *current = &scheduler, *previous;
static u64 total;

// Whoever gains control files the context of the fiber that lost it, unless that one ended.
static inline void arrive(ctx::fiber &&from) {
    if (from) previous->context = std::move(from);
}

static inline ctx::fiber depart(Fiber *to) {
    previous = std::exchange(current, to);
    return std::move(to->context);
}

// Goes straight to the next fiber if there is one, and through the scheduler if not.
static inline void suspend(Fifo &queue) {
    Fiber *to = ready.head ? ready.pop() : &scheduler;
    queue.push(current);
    arrive(depart(to).resume());
}

static inline void yield() { suspend(ready); }

template <class Body> static void spawn(Fiber &f, Body body) {
    f.context = ctx::fiber(std::allocator_arg, Stacks(), [body](ctx::fiber &&from) {
        arrive(std::move(from));
        u64 result = body();
        total += result;
        return depart(ready.head ? ready.pop() : &scheduler);
    });
    ready.push(&f);
}

static void run_until_idle() {
    while (ready.head) arrive(depart(ready.pop()).resume());
}

template <class Body> static void run_many(u64 tasks, Body body) {
    std::vector<Fiber> fibers(tasks);
    for (Fiber &f : fibers) spawn(f, body);
    run_until_idle();
}

NOINLINE u64 yield_once(u64 i) {
    yield();
    return value(i);
}

NOINLINE u64 yield_often(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        yield();
        sum += value(i);
    }
    return sum;
}

template <int Depth, u64 (*Leaf)(u64)> NOINLINE u64 level(u64 x) {
    if constexpr (Depth == 2) return Leaf(x) + 1;
    else return level<Depth - 1, Leaf>(x) + 1;
}

static u64 generator(u64 n) {
    u64 item = 0, sum = 0;
    ctx::fiber values(std::allocator_arg, Stacks(), [&item, n](ctx::fiber &&consumer) {
        for (u64 i = 0; i < n; i++) {
            item = value(i);
            consumer = std::move(consumer).resume();
        }
        return std::move(consumer);
    });
    while ((values = std::move(values).resume())) sum += item;
    return sum;
}

static void park(Args a) {
    Fifo event;
    double rss = rss_bytes();
    u64 start = wall_ns();
    std::vector<Fiber> fibers(a.n);
    for (u64 i = 0; i < a.n; i++)
        spawn(fibers[i], [&event, i] {
            suspend(event);
            return value(i);
        });
    run_until_idle();
    rss = rss_bytes() - rss;
    ready = event;
    run_until_idle();
    report_park(a, wall_ns() - start, total, rss);
}

int main(int argc, char **argv) {
    Args a = parse_args(argc, argv);
    u64 n = a.n, start = wall_ns();
    if (is(a, "chain")) {
        run_many(1, [n] {
            u64 sum = 0;
            for (u64 i = 0; i < n; i++) sum += level<DEPTH, yield_once>(i);
            return sum;
        });
    } else if (is(a, "deep_resume")) {
        run_many(1, [n] { return level<DEPTH, yield_often>(n); });
    } else if (is(a, "generator")) {
        total = generator(n);
    } else if (is(a, "switch")) {
        run_many(2, [n] { return yield_often(n / 2); });
    } else if (is(a, "switch_many")) {
        run_many(MANY, [n] { return yield_often(n / MANY); });
    } else if (is(a, "spawn_join")) {
        std::vector<Fiber> fibers(BATCH);
        for (u64 base = 0; base < n; base += BATCH) {
            for (u64 k = 0; k < BATCH; k++)
                spawn(fibers[k], [i = base + k] { return yield_once(i); });
            run_until_idle();
        }
    } else if (is(a, "park")) {
        park(a);
        return 0;
    } else {
        return 2;
    }
    report(a, wall_ns() - start, n, total);
}
