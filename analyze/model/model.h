/* analyze/model/model.h
 *
 * The pipeline model: how many cycles a run of instructions takes on a given core, and why.
 *
 * It assumes that data is in L1, that branches are predicted, that callees take no time, and
 * that two accesses touch the same memory only where analyze/streams/streams.h can show that they
 * do.
 */
#pragma once

#include "analyze/instruction.h"
#include "analyze/model/uarch.h"
#include "analyze/streams/streams.h"

/* Holds a cache of instruction forms and scratch memory: keep one for many calls, and give each
 * thread its own. */
typedef struct Model Model;

Model *model_create(const Uarch *uarch);
void model_destroy(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_destroy)

const Uarch *model_uarch(const Model *model);

/* Where an instruction's figures come from, the most trusted first. */
typedef enum {
	COST_MEASURED,	  /* timed on this kind of core */
	COST_TABLE,	  /* LLVM's table, or the vendor's documents */
	COST_BORROWED,	  /* from the nearest form, or from another core */
	COST_UNSUPPORTED, /* this core cannot run it; the figures are as if it could */
	COST_UNKNOWN,	  /* no data: counted as one simple uop, and its memory accesses */
} CostOrigin;

typedef struct {
	CostOrigin origin;
	guint uops; /* fused; in a Prediction, 0 for a branch or move that is fused with another */
	guint latency; /* cycles from the last input to the result, a load included */
	float reciprocal_throughput;
	float divider_cycles;
	float port_uops[UARCH_MAX_PORTS]; /* each uop split evenly over its ports */
	bool loads, stores;
	bool is_eliminated; /* a move, zero idiom or NOP, which needs no port */
} InstructionCost;

/* One instruction, taken alone. */
InstructionCost model_cost(Model *model, const Instruction *instruction);

/* One path of a loop, from its header on, or straight code. A branch counts as taken when the
 * next instruction of the path is not the next in memory. */
typedef struct {
	const Instruction *instructions;
	guint count;
	bool is_loop; /* straight code has no recurrence, and is predicted for a single run */
} ModelPath;

typedef enum {
	BOUND_FRONT_END,
	BOUND_DISPATCH,
	BOUND_DIVIDE,
	BOUND_RECURRENCE,
} BoundKind;

/* Lower bounds on the cycles of an iteration. */
typedef struct {
	double uops;	     /* fused */
	double front_end;    /* issue width, and taken branches */
	double vector_issue; /* the part of that for vector instructions, on a core that starts
				fewer */
	double dispatch;     /* the busiest port, with uops spread as well as can be */
	double divide;
	double recurrence;
	double overall;	    /* the greatest of the four */
	BoundKind greatest; /* on a tie, the last in BoundKind's order */
	double port_cycles[UARCH_MAX_PORTS];
} Bounds;

/* A what-if for one instruction: factors on its share of the front end, ports and divider, and
 * on its latency. { 1, 1 } keeps it, { 0, 0 } drops it, { 0.25, 1 } does four iterations' work at
 * once. Dependences still pass through a dropped instruction, at no cost. */
typedef struct {
	float work;
	float latency;
} InstructionScale;

/* The bounds alone, with no simulation. `scales` has one for each instruction, or is NULL. */
Bounds model_bounds(Model *model, const ModelPath *path, const InstructionScale *scales);

/* One instruction of the critical recurrence. */
typedef struct {
	guint instruction;   /* index in the path */
	guint latency;	     /* cycles that it adds to the chain */
	bool through_memory; /* it loads what an earlier link stored */
} ChainLink;

typedef struct {
	Bounds bounds;
	double cycles;		      /* simulated; never below bounds.overall */
	double stall_cycles;	      /* in which the back end accepts no more uops */
	double scheduler_full_cycles; /* those of them due to a full scheduler */

	InstructionCost *costs; /* one for each instruction */
	guint unknown_count;	/* instructions with COST_UNKNOWN */
	guint unsupported_count;
	guint borrowed_count;

	/* In the order of dependence, from the link that comes first in the path. Its latencies
	 * add up to bounds.recurrence * chain_iterations. */
	ChainLink *chain;
	guint chain_length;
	guint chain_iterations;

	Streams *streams; /* by which it followed memory; NULL for an empty path */
} Prediction;

Prediction *model_predict(Model *model, const ModelPath *path);
void prediction_destroy(Prediction *prediction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prediction, prediction_destroy)

/* The cycles, from 0, of one run of one instruction:
 * dispatched <= ready <= issued <= executed < retired. */
typedef struct {
	guint dispatched; /* entered the back end: the timeline's D */
	guint ready;	  /* had the inputs to start */
	guint issued;	  /* started: the first e */
	guint executed;	  /* had its result: E */
	guint retired;	  /* R */
	guint16 port_uops[UARCH_MAX_PORTS];
} TraceEntry;

typedef struct {
	guint iterations;
	guint instruction_count; /* in one iteration */
	guint cycles;		 /* through the last retirement */
	TraceEntry *entries;	 /* [iteration * instruction_count + index] */
} Trace;

/* Runs a path from an empty pipeline. Straight code is repeated back to back, each run feeding
 * the next. The caller keeps iterations * count within what it means to print. */
Trace *model_trace(Model *model, const ModelPath *path, guint iterations);
void trace_destroy(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_destroy)
