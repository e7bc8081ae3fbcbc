/* analyze/counts/odometers/dataflow.h
 *
 * What each register and stack slot holds, in symbols, at every instruction of a function.
 */
#pragma once

#include "analyze/counts/odometers/foregone.h"
#include "analyze/flow/graph.h"

typedef struct {
	CellSet varying;
	CellSet narrowed; /* Only their upper halves change, as when an int is spilled and reloaded.
			   */
} Changes;

typedef struct BlockFlow {
	bool reached;
	const struct BlockFlow *front_door; /* For a loop's side door, its header's; or NULL. */
	Cells start;
	Run end;
	ZydisMnemonic last; /* Of its last instruction. */
	gint taken;	    /* The block that a conditional branch there goes to, or NO_INDEX. */
	Premise premise;    /* Where that branch may end its loop. */
	CellSet presumed;   /* The cells whose values at the end hold only if it does not. */
	Changes back;	    /* At a loop's head: what an iteration may do. */
} BlockFlow;

typedef struct {
	const Function *code;
	Machine *machine;
	BlockFlow *blocks;
	Graph *predecessors;
	gint32 *dominators;
	bool *returns; /* For each block, whether a way leads from there to a return. */
} Dataflow;

/* Borrows the Function. NULL if it is too large, or its flow of control is not all known. */
Dataflow *dataflow_create(const Function *code);
void dataflow_destroy(Dataflow *dataflow);

/* The cells before the instruction that holds an address. False if no path leads there. */
bool dataflow_find_cells(Dataflow *dataflow, guint block, ElfVaddr address, Cells *cells);

/* Whether the edge is one that a job hardly ever takes: to an abort, a throw or a bail-out. */
bool dataflow_is_error_exit(const Dataflow *dataflow, guint from, guint to);
bool dataflow_dominates(const Dataflow *dataflow, guint block, guint other);
/* Whether it stays the same during a run of a loop; for NO_INDEX, during a call. */
bool dataflow_is_invariant(const Dataflow *dataflow, const Value *value, gint loop);
/* What a cell holds on all edges to a loop's header from inside it, or on all from outside. False
 * if they differ. */
bool dataflow_find_arriving(const Dataflow *dataflow, guint loop, guint cell, bool inside,
			    Value *value);
