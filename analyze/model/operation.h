/* analyze/model/operation.h
 *
 * What one instruction asks of the pipeline: its form's timing, plus its loads and stores, less
 * what the renamer does for free.
 */
#pragma once

#include "analyze/model/timing.h"

typedef enum {
	DIVIDER_FLOAT,
	DIVIDER_INTEGER,
	DIVIDER_COUNT,
} Divider;

/* Results take longer to pass between the two kinds of vector unit. */
typedef enum {
	DOMAIN_NONE,
	DOMAIN_FLOAT,	/* arithmetic and conversions */
	DOMAIN_INTEGER, /* the rest, shuffles and logic included */
} Domain;

/* The uops of one stage of an instruction. They belong to the Decoder. */
typedef struct {
	const PortUse *uses;
	guint16 count;
	guint16 repeats; /* 0 if there is no such stage; more than 1 for a gather or scatter */
} Stage;

typedef struct {
	CostOrigin origin;
	guint uops; /* fused */
	Stage load, execute, store;
	guint load_latency;
	guint latency;		 /* of the execute stage */
	guint first_input_delay; /* before that stage, for its first input alone */
	guint flags_delay;	 /* and for the flags */
	float divider_cycles;
	Divider divider;
	Domain domain;
	bool is_vector;
	bool is_float_add;
	bool ignores_inputs; /* as XOR of a register with itself does */
} Operation;

void operation_demand(const Operation *operation, double scale, PortDemand *demand);
InstructionCost operation_cost(const Uarch *uarch, const Operation *operation);
