/* Fork-join problems other than those that co_parallel was tuned on. run.py says what they are. */
#include "problems.h"

#include <coax.h>

static co_async u64 queens(Board board, int row, int size) {
    if (row == size) return 1;
    u64 counts[QUEENS_MAX] = {0};
    co_parallel {
        for (int column = 0; column < size; column++) {
            if (!is_safe(&board, row, column)) continue;
            board.columns[row] = (unsigned char)column;
            counts[column] = co_spawn queens(board, row + 1, size);
        }
    }
    u64 sum = 0;
    for (int column = 0; column < size; column++) sum += counts[column];
    return sum;
}

static co_async void merge(Run a, Run b, u64 *out) {
    if (a.count + b.count <= MERGE_CUTOFF) {
        merge_here(a, b, out);
        return;
    }
    Run longer = a.count < b.count ? b : a;
    Run shorter = a.count < b.count ? a : b;
    size_t half = longer.count / 2;
    size_t below = count_below(shorter, longer.items[half]);
    co_parallel {
        co_spawn merge(part(longer, 0, half), part(shorter, 0, below), out);
        co_await merge(part(longer, half, longer.count), part(shorter, below, shorter.count),
                       out + half + below);
    }
}

static co_async void sort(Run run, Run spare, int into_spare) {
    if (run.count <= SORT_CUTOFF) {
        sort_here(run, into_spare ? spare.items : NULL);
        return;
    }
    size_t half = run.count / 2;
    co_parallel {
        co_spawn sort(part(run, 0, half), part(spare, 0, half), !into_spare);
        co_await sort(part(run, half, run.count), part(spare, half, run.count), !into_spare);
    }
    Run from = into_spare ? run : spare;
    co_await merge(part(from, 0, half), part(from, half, run.count),
                   into_spare ? spare.items : run.items);
}

static co_async u64 subtree(u64 seed) {
    u64 state = churn(seed);
    if (!has_children(state)) return 1;
    u64 sizes[BRANCHES];
    co_parallel {
        for (int i = 0; i < BRANCHES; i++) sizes[i] = co_spawn subtree(state + i);
    }
    u64 size = 1;
    for (int i = 0; i < BRANCHES; i++) size += sizes[i];
    return size;
}

static co_async u64 item(u64 i) { return churn(churn(churn(churn(i)))) & 0xFF; }

static co_async u64 for_each(co_async u64 (*function)(u64), u64 count, u64 *results) {
    co_parallel {
        for (u64 i = 0; i < count; i++) results[i] = co_spawn function(i);
    }
    return fingerprint(results, count);
}

static co_async u64 solve(Args args, u64 *items) {
    if (is(args, "queens")) return co_await queens((Board){{0}}, 0, (int)args.n);
    if (!is(args, "merge_sort"))
        return co_await for_each(is(args, "tree") ? subtree : item, args.n, items);
    co_await sort((Run){items, args.n}, (Run){items + args.n, args.n}, 0);
    return 0;
}

co_async int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    co_try coax_set_workers(args.threads);
    u64 *items = shuffled(args.n);
    co_defer free(items);
    co_await queens((Board){{0}}, 0, 9); /* starts the workers */
    u64 start = wall_ns();
    u64 check = co_await solve(args, items);
    u64 ns = wall_ns() - start;
    report(args, ns, 1, check + fingerprint(items, args.n));
}
