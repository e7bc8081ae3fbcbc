/* analyze/advice/case.h
 *
 * What the verdict and the kinds of advice work from, and the what-ifs that price a change.
 */
#pragma once

#include "analyze/advice/body.h"
#include "analyze/advice/build.h"

/* Measured over predicted cycles: less is within the errors of the two. */
#define NARROW_GAP 1.3
/* Of a loop's time, for a Spot to be worth a word. */
#define LEAST_SPOT_SHARE 0.15
/* Of a loop's time, on looked-up addresses that are not known to miss the cache, to suspect that
 * they do. */
#define LEAST_SHARE_IN_DOUBT 0.4
/* Of a loop's own time, for its hottest path to stand for it. */
#define LEAST_PATH_SHARE 0.5

typedef enum {
	SPOT_MEMORY, /* Accesses that move. */
	SPOT_BRANCH, /* Just after a branch on data; its address is the branch's. */
	SPOT_DIVIDE,
	SPOT_FLOAT,
	SPOT_COUNT,
} SpotKind;

/* The part of a loop's own time that is on one kind of work. */
typedef struct {
	double share;
	guint count; /* For SPOT_BRANCH, the instructions that it is spread over. */
	ElfVaddr hottest;
	double hottest_share;
} Spot;

typedef struct {
	Model *model;
	const LoopFacts *facts;
	const Bounds *bounds;
	Build build;
	Body body;

	Limit limit;
	Limit core_limit; /* The model's, for the hottest path without inner loops and callees. */
	double gap;	  /* Measured over predicted cycles; 0 if they cannot be compared. */
	double least_gap; /* The same, or else by the low end of a rough count. */
	double runs_at_once;	/* See analyze/advice/overlap.h; 1 where they do not overlap. */
	Spot spots[SPOT_COUNT]; /* Empty with too few samples. */
	const Value *culprit;	/* The access or atomic update that has the most time, or NULL. */
	double waiting_share;	/* Of the loop's time, on that and its like. */
	/* Most of the time is on accesses, and no count tells whether they wait on memory. */
	bool is_in_doubt;

	const char *kind; /* Of the advice that is being tried. */
	InstructionScale *scales;
	GainBasis basis; /* Of the what-if. */
	GArray *advice;
} Case;

typedef void AdviceFunc(Case *loop);

#define KIND(name, limits) AdviceFunc advise_##name;
#include "analyze/advice/kinds.def"
#undef KIND

/* A short text, returned by value. */
typedef struct {
	char text[192];
} Place;

/* "heat.c:43", in the loop's own file if inlining leads there; without lines, the address.
 * Code of the standard library has the user's line first: "heat.cpp:43 > stl_algo.h:1865". */
Place case_place(const Case *loop, ElfVaddr address);

static inline Place value_place(const Case *loop, const Value *value)
{
	return case_place(loop, value->instruction->address);
}

/* The same for the loop's own statement. */
Place case_loop_place(const Case *loop);

/* "runs only 5 iterations at a time", or the like for a loop that only seems to. */
Place case_few_trips(const Case *loop);

/* Starts a what-if in which nothing has changed. */
void case_reset(Case *loop);

static inline InstructionScale *case_scale(Case *loop, const Value *value)
{
	return &loop->scales[value - loop->body.values];
}

/* Takes a value out of the what-if, with the work that serves nothing else. */
void case_drop(Case *loop, const Value *value);

/* The path's bound under the what-if. */
double case_cycles(const Case *loop);
/* The loop's speed-up under the what-if. */
double case_gain(const Case *loop);
/* The same, if the path's bound went from `before` cycles to `after`. */
double case_gain_between(const Case *loop, double before, double after);
/* The same, if the mean of all its paths did. */
double case_whole_gain(const Case *loop, double before, double after);
/* What ending the culprit's waits for memory could gain, with the what-if's change besides. It sets
 * the what-if's basis. */
double case_waiting_gain(Case *loop);
/* The cycles that the model gives an iteration, were the runs not to overlap. */
double case_predicted_cycles(const Case *loop);
/* The same with their overlap. */
double case_overlapped_cycles(const Case *loop);

/* Adds advice, unless its gain is too small; 0 is a gain that cannot be told. The result lasts
 * until the next is added. */
Advice *case_advise(Case *loop, double gain, ElfVaddr address, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
/* NULL if there is none of that kind. */
const Advice *case_find_advice(const Case *loop, const char *kind);

static inline bool case_has_advice(const Case *loop, const char *kind)
{
	return case_find_advice(loop, kind);
}

static inline const Block *case_block_of(const Case *loop, const Value *value)
{
	return function_block_at(loop->facts->function, value->instruction->address);
}

/* Whether one of the ways from a block, or of a branch, goes out of the loop. */
bool case_block_can_leave(const Case *loop, const Block *block);
bool case_can_leave(const Case *loop, const Value *branch);
/* Whether one of the two ways from the branch at an address begins with a call, before they join.
 */
bool case_guards_call(const Case *loop, ElfVaddr branch);
/* A search or a parser must finish an iteration to know whether there is another. */
bool case_ends_on_data(const Case *loop);
/* Whether most of its time is in its own code, rather than in inner loops and callees. */
bool case_does_own_work(const Case *loop);
/* Whether its runs are shorter than so many iterations, FEW_TRIPS or more: by its count or, with
 * none, by the samples. */
bool case_runs_less_than(const Case *loop, guint trips);
/* Whether the loop is written in this header of the standard library. */
bool case_is_in_header(const Case *loop, const char *name);
bool case_is_nested(const Case *loop);
/* Whether advice can name options of gcc and clang. */
bool case_takes_options(const Case *loop);
