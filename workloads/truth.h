/* workloads/truth.h
 *
 * Lets a workload print its own true answer, for a profile to be checked against.
 *
 * A workload's one argument says how long it runs: `2.5s` of CPU time or `100x` repeats; the
 * default is `1s`. It then prints JSON: cpu_seconds, repeats, checksum and loops[]. Each loop has
 * the file and line of its statement, its share of the process's CPU time, its source iterations
 * over all threads, and its trips, which are the iterations for each entry.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps a kernel out of its caller, so that it stays between the two readings of the clock. */
#define KERNEL __attribute__((noinline))

/* Runs `call`, which spends its time in the loop at `line` and enters it `entries` times. */
#define MEASURE(truth, call, line, entries, trips)                                                 \
	do {                                                                                       \
		double begin_s = truth_thread_seconds();                                           \
		call;                                                                              \
		truth_count(truth, line, begin_s, entries, trips);                                 \
	} while (0)

typedef struct Truth Truth;

/* `amount` is the workload's argument, or NULL. Exits with status 2 if it is malformed. */
Truth *truth_create(const char *file, const char *amount);

/* Whether to run the kernels once more. */
bool truth_repeat(Truth *truth);

/* The calling thread's CPU time. */
double truth_thread_seconds(void);

/* Gives the thread's time since `begin_s` to the loop at `line`. Threads may call it at once. */
void truth_count(Truth *truth, int line, double begin_s, double entries, double trips);

/* Prints the answer and frees `truth`. The checksum keeps the compiler from dropping the work. */
void truth_finish(Truth *truth, double checksum);

#ifdef __cplusplus
}
#endif
