/* analyze/advice/advice.h
 *
 * The diagnosis of one loop: what limits it, what to change, and what that would gain.
 *
 * It rests on the pipeline model of the loop's hottest path and, where the loop was run, on where
 * its samples fell and on its measured cycles. Each kind of advice is a file in kinds/ and a line
 * in kinds.def.
 */
#pragma once

#include "analyze/metrics/path_analysis.h"

/* With fewer, where they fell says little. */
#define LEAST_SAMPLES 20
/* A loop with fewer iterations in a run hardly gets going. */
#define FEW_TRIPS 8
/* With fewer, most runs end with their first iteration. */
#define LEAST_REPEATING_TRIPS 1.5
/* Less is within the model's error. */
#define LEAST_GAIN 1.15

typedef struct {
	ElfVaddr address;
	double share; /* Of the time in the loop's own blocks. */
} InstructionShare;

/* What is known about a loop. Members left at zero are not known. */
typedef struct {
	const Function *function;
	guint loop;
	const PathAnalysis *path;	      /* The hottest; NULL if it has none. */
	const PathAnalysis *paths[PATHS_MAX]; /* As many as were analyzed, with that one. */
	guint path_count;
	bool has_other_paths;
	double mean_cycles;	 /* Predicted, over all its paths as they are seen to run. */
	bool is_generated;	 /* By a JIT compiler, which takes no options. */
	bool enters_inner_loops; /* Not if it has some that it is seen to pass by. */
	/* The same source loop has a wider version, which does this many times the work. */
	double main_version_factor;
	double share_of_versions; /* This one's part of the time in all of them. */

	const InstructionShare *shares; /* By address. */
	guint share_count;
	guint64 samples;
	double callee_share;	    /* Of the time of the loop with all that it holds and calls. */
	ElfVaddr costliest_call;    /* A byte of it, among the calls in its own blocks. */
	bool inner_loops_call_most; /* Their callees have more time than those of its own blocks. */
	double own_share;	    /* Of the time of the loop with those inside it. */
	double measured_cycles;	    /* For an iteration. */
	double measured_error;	    /* Relative. */
	double least_cycles; /* The low end of a count that is too rough to be `measured_cycles`. */
	double trips;
	double trips_spread; /* Their standard deviation. */
	bool seems_short;    /* The loop around it has nearly as many samples for its size. */

	/* The function of the same module that starts at an address, or NULL. */
	const Function *(*find_function)(ElfVaddr entry, gconstpointer data);
	gconstpointer find_data;
	/* Gives a name as one would type it, for the caller to free. NULL leaves names whole. */
	char *(*shorten_name)(const char *name);
} LoopFacts;

typedef enum {
	LIMIT_UNKNOWN,
	LIMIT_RECURRENCE,
	LIMIT_DIVIDER,
	LIMIT_PORTS,
	LIMIT_FRONT_END,
	LIMIT_MEMORY,
	LIMIT_BRANCHES,
	LIMIT_ATOMICS,
	LIMIT_CALLS,
	LIMIT_INNER_LOOPS,
	LIMIT_SHORT_TRIPS,
	LIMIT_OVERLAP, /* The model's is a recurrence, which the overlap of short runs hides. */
	LIMIT_MANY_PATHS,
	LIMIT_UNEXPLAINED, /* Much slower than the model, with no sign of why. */
	LIMIT_MODEL_WRONG, /* Faster than the model's bound. */
} Limit;

/* How far a gain can be trusted. */
typedef enum {
	GAIN_MODELLED,
	GAIN_CEILING, /* All of a cost is taken to go, and nothing to replace it. */
	GAIN_GUESSED, /* From where the samples fell, or from what such a change often gains. */
} GainBasis;

typedef struct {
	const char *kind;
	char *text;
	double gain; /* The speed-up of the loop; 0 if it cannot be told. */
	GainBasis basis;
	ElfVaddr address;
	const char *file; /* The Function's; NULL and 0 if unknown. */
	guint line;
	bool is_for_build;   /* One change of options serves every loop that has this advice. */
	bool covers_callees; /* The gain is of the loop together with what it calls. */
} Advice;

typedef enum {
	REWRITE_NO_SCALAR_INTEGER,
	REWRITE_FLOAT_VECTORIZED,
	REWRITE_FULLY_VECTORIZED,
	REWRITE_COUNT,
} Rewrite;

/* What to work out besides the verdict. */
typedef enum {
	DIAGNOSE_ADVICE = 1 << 0,
	DIAGNOSE_POTENTIAL = 1 << 1,
} DiagnoseFlags;

typedef struct {
	Limit limit;
	bool repeats;	/* False if it is seen to run fewer than LEAST_REPEATING_TRIPS at a time. */
	double bound;	/* The model's, in cycles, with any overlap of short runs. */
	char *verdict;	/* A few sentences, to follow "Loop 1 ". */
	GArray *advice; /* Advice, the greatest gain first. */
	double potential[REWRITE_COUNT]; /* The loop's speed-up; 1 for none. */
} Diagnosis;

Diagnosis *diagnosis_create(Model *model, const LoopFacts *facts, DiagnoseFlags flags);
void diagnosis_destroy(Diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_destroy)

/* "recurrence", "memory" and so on; NULL for LIMIT_UNKNOWN. */
const char *limit_name(Limit limit);

/* The speed-up of a whole when a share of it is sped up by `gain`. */
static inline double gain_of_whole(double share, double gain)
{
	return 1 / (1 - share * (1 - 1 / gain));
}
