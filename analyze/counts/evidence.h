/* analyze/counts/evidence.h
 *
 * What was observed about how often code runs. Each observation is a pair of numbers: so many
 * executions (y) for so much of something else (x). Only their sums are kept, from which follow
 * the ratio y/x and its error.
 */
#pragma once

#include "analyze/counts/measure.h"

#define EVIDENCE_FEWEST_OBSERVATIONS 3
/* The standard errors in an error for 95%, with many observations. */
#define Z_95 1.96

/* Profiles store these numbers. Times are in the unit of the samples' weights. */
typedef enum {
	/* y executions of `block` in x of the time spent, callees included, in the innermost loop
	 * that holds `per`; or in its function, if no loop does. */
	EVIDENCE_RATE,
	/* y executions of `block` for x executions of `per`. */
	EVIDENCE_RATIO,
	/* y executions of `block`, a loop's header, for x entries into that loop. `per` is the
	 * same. */
	EVIDENCE_TRIPS,
	/* In y of x samples, the registers showed that the branch which ends `per` was not going to
	 * `block` in any iteration of the loop, or in the call, that was under way. */
	EVIDENCE_AVOIDED,
	/* Of x samples in the loop whose header is `block`, y directly followed another one there,
	 * with the thread on its CPU all the while. It tells how well that loop's time is known. */
	EVIDENCE_STEADY,
	/* `block` ran y times in all, with no error. `per` is the same, and x is 1. Once a function
	 * has such a row, its blocks that have none did not run. */
	EVIDENCE_TOTAL,
	/* y entries into the loop whose header is `block`, for x executions of `per`. Where that is
	 * in another function, they are the entries into `block`'s function by its calls. */
	EVIDENCE_ENTRIES,
	EVIDENCE_KIND_COUNT,
} EvidenceKind;

typedef struct {
	guint function; /* The profile's id. */
	guint block;	/* The index in that function. */
} BlockId;

typedef struct {
	EvidenceKind kind;
	MeasureSource source;
	BlockId block;
	BlockId per;
} EvidenceKey;

/* Sums over observations, which should be independent: a burst is one, not each of its hits. */
typedef struct {
	double count;
	double x, y;
	double xx, xy, yy;
	double yy_per_x; /* Over x, it is the mean square of the ratio. */
} EvidenceSums;

typedef struct {
	EvidenceKey key;
	EvidenceSums sums;
} Evidence;

/* The sums of one observation. Neither number is negative. */
EvidenceSums evidence_observe(double x, double y);
void evidence_add(EvidenceSums *sums, const EvidenceSums *more);

/* y over x. Unknown with too few observations to tell its error. */
Measure evidence_ratio(const Evidence *evidence);
/* The standard deviation of that ratio from one unit of x to the next. */
double evidence_spread(const EvidenceSums *sums);
/* That over the ratio itself. */
double evidence_variation(const EvidenceSums *sums);
/* The standard deviation of x from one observation to the next, over its mean. */
double evidence_variation_of_x(const EvidenceSums *sums);
/* The ratio's relative error; infinite if it is unknown. */
double evidence_error(const EvidenceSums *sums);

/* As if each x and each y had been so many times as large. */
void evidence_scale(EvidenceSums *sums, double x_factor, double y_factor);
/* For x over y, with the same error and no spread. */
EvidenceSums evidence_invert(const EvidenceSums *sums);
/* Makes the ratio's error the root of the sum of its square and this one's. */
void evidence_widen(EvidenceSums *sums, double error);
/* Makes the ratio's error at least this one. */
void evidence_widen_to(EvidenceSums *sums, double error);
