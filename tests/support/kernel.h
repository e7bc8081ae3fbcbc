/* tests/support/kernel.h
 *
 * The diagnosis of a function named `kernel`, compiled to k.so in the scratch folder. The core is
 * Zen 3 unless one is named, and the samples and measurements are made up.
 */
#pragma once

#include <jansson.h>

#include "analyze/advice/advice.h"

/* Enters a scratch folder, or skips the test off x86-64. */
void kernel_set_up(void);
void compile_kernel(const char *command, const char *source);
/* The same with gcc, but the debug info names another compiler. */
void compile_kernel_as(const char *producer, const char *command, const char *source);

/* What `perfd analyze` gives. */
json_t *analyze_kernel(const char *path, const char *uarch);
/* The first advice of a kind on any loop, or NULL. */
const json_t *find_advice(const json_t *analysis, const char *kind);
bool advises(const char *kind);

/* Diagnoses the innermost loop as if it took `gap` times the model's cycles, in runs of so many
 * trips, with all the samples on the first instruction that loads, after those skipped. A gap or
 * trips of 0 are not known. */
Diagnosis *diagnose_at_load(double gap, double trips, guint skipped);
Diagnosis *diagnose_in_runs(double gap, double trips);
Diagnosis *diagnose_as_run(double gap);
/* Adds the loop and such samples to other facts, whose cycles are in units of the model's. */
Diagnosis *diagnose_with(LoopFacts facts, guint skipped);
/* The same for a loop with most of its time in that function. */
Diagnosis *diagnose_with_callee(LoopFacts facts, const char *name);
/* Its text is gone. */
Advice first_advice(double gap);

/* `kinds` are those of all the advice, with spaces between them. */
void expect_in_runs(double gap, double trips, Limit limit, const char *kinds);
void expect_diagnosis(double gap, Limit limit, const char *kinds);
void expect_verdict(double gap, const char *part);
void expect_first_advice(double gap, const char *part);
