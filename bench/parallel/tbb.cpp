// problems.c on oneTBB's task_group. The flat loops use parallel_for, as TBB's users would.
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include "problems.h"

static u64 queens(Board board, int row, int size) {
    if (row == size) return 1;
    u64 counts[QUEENS_MAX] = {0};
    tbb::task_group group;
    for (int column = 0; column < size; column++) {
        if (!is_safe(&board, row, column)) continue;
        board.columns[row] = (unsigned char)column;
        group.run([=, &counts] { counts[column] = queens(board, row + 1, size); });
    }
    group.wait();
    u64 sum = 0;
    for (int column = 0; column < size; column++) sum += counts[column];
    return sum;
}

static void merge(Run a, Run b, u64 *out) {
    if (a.count + b.count <= MERGE_CUTOFF) return merge_here(a, b, out);
    if (a.count < b.count) std::swap(a, b);
    size_t half = a.count / 2, below = count_below(b, a.items[half]);
    tbb::task_group group;
    group.run([=] { merge(part(a, 0, half), part(b, 0, below), out); });
    merge(part(a, half, a.count), part(b, below, b.count), out + half + below);
    group.wait();
}

static void sort(Run run, Run spare, bool into_spare) {
    if (run.count <= SORT_CUTOFF) return sort_here(run, into_spare ? spare.items : nullptr);
    size_t half = run.count / 2;
    tbb::task_group group;
    group.run([=] { sort(part(run, 0, half), part(spare, 0, half), !into_spare); });
    sort(part(run, half, run.count), part(spare, half, run.count), !into_spare);
    group.wait();
    Run from = into_spare ? run : spare;
    merge(part(from, 0, half), part(from, half, run.count), into_spare ? spare.items : run.items);
}

static u64 subtree(u64 seed) {
    u64 state = churn(seed);
    if (!has_children(state)) return 1;
    u64 sizes[BRANCHES], size = 1;
    tbb::task_group group;
    for (int i = 0; i < BRANCHES; i++) group.run([=, &sizes] { sizes[i] = subtree(state + i); });
    group.wait();
    for (u64 each : sizes) size += each;
    return size;
}

static u64 item(u64 i) { return churn(churn(churn(churn(i)))) & 0xFF; }

static u64 for_each(u64 (*function)(u64), u64 count, u64 *results) {
    tbb::parallel_for(u64{0}, count, [=](u64 i) { results[i] = function(i); });
    return fingerprint(results, count);
}

static u64 solve(Args args, u64 *items) {
    if (is(args, "queens")) return queens({}, 0, (int)args.n);
    if (!is(args, "merge_sort")) return for_each(is(args, "tree") ? subtree : item, args.n, items);
    sort({items, args.n}, {items + args.n, args.n}, false);
    return 0;
}

int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, args.threads);
    tbb::global_control stack(tbb::global_control::thread_stack_size, 64 << 20);
    u64 *items = shuffled(args.n);
    queens({}, 0, 9); // starts the workers
    u64 start = wall_ns(), check = solve(args, items), ns = wall_ns() - start;
    report(args, ns, 1, check + fingerprint(items, args.n));
    free(items);
}
