/* analyze/advice/case.h
 *
 * What the verdict and the kinds of advice work from, and the what-ifs that price a change.
 */
#pragma once

#include "analyze/advice/body.h"
#include "analyze/advice/build.h"

/* Less is within the model's error. */
#define LEAST_GAIN 1.15

typedef struct {
	Model *model;
	const LoopFacts *facts;
	const Bounds *bounds;
	Build build;
	Body body;

	Limit limit;
	double gap;	      /* Measured over predicted cycles; 0 if they cannot be compared. */
	const Value *culprit; /* For LIMIT_MEMORY and LIMIT_ATOMICS, what waits most. */
	ElfVaddr branch;      /* For LIMIT_BRANCHES, the one that costs most. */
	/* A core limit stands, but the culprit may wait on memory: nothing was measured to tell. */
	bool is_in_doubt;
	double waiting_share; /* For both, of the loop's time. */

	/* Of the time on accesses that move, and just after branches on data. */
	double memory_share;
	double branch_share;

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

/* Starts a what-if in which nothing has changed. */
void case_reset(Case *loop);

static inline InstructionScale *case_scale(Case *loop, const Value *value)
{
	return &loop->scales[value - loop->body.values];
}

/* The loop's speed-up under the what-if. */
double case_gain(const Case *loop);
/* The same, if the path's bound went from `before` cycles to `after`. */
double case_gain_between(const Case *loop, double before, double after);
/* What ending the loop's waits for memory could gain. It sets the what-if's basis. */
double case_waiting_gain(Case *loop);
/* The cycles that the model gives an iteration. */
double case_predicted_cycles(const Case *loop);

/* Adds advice, unless its gain is too small; 0 is a gain that cannot be told. The result lasts
 * until the next is added. */
Advice *case_advise(Case *loop, double gain, ElfVaddr address, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
bool case_has_advice(const Case *loop, const char *kind);

/* Whether one of a branch's ways goes out of the loop. */
bool case_can_leave(const Case *loop, const Value *branch);
/* Whether the loop is written in this header of the standard library. */
bool case_is_in_header(const Case *loop, const char *name);
bool case_is_nested(const Case *loop);
/* Whether advice can name options of gcc and clang. */
bool case_takes_options(const Case *loop);
