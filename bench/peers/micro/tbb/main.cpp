// Fork-join on oneTBB's task_group.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "../common/bench.h"

NOINLINE u64 fib(u64 n) {
    if (n < 2) return n;
    u64 a;
    tbb::task_group group;
    group.run([&a, n] { a = fib(n - 1); });
    u64 b = fib(n - 2);
    group.wait();
    return a + b;
}

NOINLINE u64 skynet(u64 base, u64 size) {
    if (size == 1) return base;
    u64 parts[10], step = size / 10, sum = 0;
    tbb::task_group group;
    for (u64 k = 0; k < 10; k++)
        group.run([&parts, k, base, step] { parts[k] = skynet(base + k * step, step); });
    group.wait();
    for (u64 part : parts) sum += part;
    return sum;
}

int main(int argc, char **argv) {
    Args a = parse_args(argc, argv);
    bool is_fib = is(a, "fork_join");
    if (!is_fib && !is(a, "skynet")) return 2;
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, a.threads);
    tbb::task_arena arena(a.threads);
    arena.execute([&] {
        fib(15); // starts the workers
        u64 start = wall_ns(), check = is_fib ? fib(a.n) : skynet(0, a.n);
        report(a, wall_ns() - start, is_fib ? fib_calls(a.n) : skynet_nodes(a.n), check);
    });
}
