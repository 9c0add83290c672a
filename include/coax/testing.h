/* Repeatable tests: docs/debugging.md. Everything here acts on the calling thread's loop. */
#ifndef COAX_TESTING_H
#define COAX_TESTING_H

#include <coax.h>

COAX__BEGIN_DECLARATIONS

/* Turns the virtual clock on or off. While it is on, coax_now moves by 1 us for each turn that a
 * task takes, and jumps to the next timer whenever all tasks wait. It never goes back, so
 * afterwards it stays ahead of other threads' clocks. */
void coax_use_virtual_clock(_Bool is_on);

/* Moves this thread's clock forward, for a program that steps its tasks by hand. */
void coax_advance_clock(int64_t ns);

/* Runs ready tasks in a random order from now on, even those that coax_hand_over puts first. With a
 * seed of 0 it takes the environment's COAX_SEED, or else a new one. It prints how to replay.
 * Returns: the seed. */
uint64_t coax_shuffle(uint64_t seed);
void coax_stop_shuffling(void);

/* Returns: a number below `bound`, or 0, from the sequence that the seed decides. */
uint64_t coax_test_random(uint64_t bound);

/* Runs the scenario up to `runs` times on the virtual clock, shuffled with consecutive seeds. The
 * first is chosen and printed as by coax_shuffle(0), and one that fails is printed too.
 * Returns: 0, or the first result that is not. */
typedef co_async int coax_scenario(void *data);
co_async int coax_explore(int runs, coax_scenario *scenario, void *data);

/* How each direction of a pair misbehaves. Zeroed, it does not. Chance is coax_test_random's. */
typedef struct coax_faults {
    size_t read_max;      /* each read gets from 1 to this many bytes */
    int64_t delay_max_ns; /* each read first waits for up to this long */
    size_t reset_after;   /* once this many bytes have been read, the pair is reset */
    size_t capacity;      /* bytes on their way before a writer has to wait; 0 means 64 KiB */
} coax_faults;

/* Makes two streams that are connected in memory. Each is closed with coax_close.
 * Returns: 0, or why the loop's I/O cannot start, with both set to NULL. */
int coax_memory_pair(coax_stream **one, coax_stream **other, coax_faults faults);

/* Drops what is on its way. Reads and writes at both ends then fail with -ECONNRESET.
 * Returns: 0; -EINVAL if the stream is not of such a pair, nor layered on one. */
int coax_reset_pair(coax_stream *either);

/* Re-runs a scenario with its operation cancelled at each suspension in turn: while it waits, once
 * it has been woken, and at each checkpoint. The scenario sets up, passes its operation to
 * coax_sweep_run, and checks that nothing was lost, whatever the result. The last run is one in
 * which the operation ends before its moment comes.
 * Returns: the number of runs that were cancelled; the caller's own cancellation. */
typedef struct coax_sweep {
    int moment;          /* at which this run cancels; may be read */
    _Bool was_cancelled; /* may be read after coax_sweep_run */
    _Bool yields_often, has_ended;
    void *data;
} coax_sweep;

typedef co_async void coax_sweep_scenario(coax_sweep *sweep);
co_async int coax_sweep_cancellation(coax_sweep_scenario *scenario, void *data);
co_async void coax_sweep_run(coax_sweep *sweep, coax_task *operation);

COAX__END_DECLARATIONS

#endif
