/* Crash traces. docs/debugging.md shows one. */
#ifndef COAX_CRASH_H
#define COAX_CRASH_H

#if defined(__linux__) && __STDC_HOSTED__

/* From now on a crash or an abort first prints the running task's chain of awaits and spawns to
 * standard error. A signal that already has a handler, or is ignored, is left alone. co_async main
 * calls this; so may any other program, more than once.
 * Threads: any. A stack overflow is traced on the calling thread and on those that first use coax
 *          afterwards. */
void coax_trace_crashes(void);

#endif
#endif
