/* analyze/advice/body.h
 *
 * A loop's hottest path as a graph of values: what each instruction does, whose results it uses,
 * and which of them feed themselves from one iteration to the next.
 */
#pragma once

#include "analyze/advice/advice.h"

typedef enum {
	OP_OTHER,
	OP_MOVE, /* A plain load, store or copy. */
	OP_ADD,	 /* Or subtract. */
	OP_MULTIPLY,
	OP_FMA,
	OP_DIVIDE,
	OP_ROOT,
	OP_MIN_MAX,
	OP_LOGIC, /* Shifts too. */
	OP_CONVERT,
	OP_COMPARE,
	OP_BRANCH,
	OP_CALL,
} Op;

typedef enum {
	CYCLE_NONE,
	CYCLE_COUNTER,	  /* It moves by a fixed step. */
	CYCLE_REDUCTION,  /* A sum or the like, of which only the last value matters. */
	CYCLE_RECURRENCE, /* Any other value that the next iteration needs. */
} CycleKind;

/* Copies between registers are seen through, so they are nobody's input. */
typedef struct {
	guint producer;
	gint reg; /* As in analyze/model/registers.h; -1 for a value that comes through memory. */
	bool is_carried; /* From an earlier iteration. */
	bool is_address;
} Input;

typedef struct {
	const Instruction *instruction;
	const InstructionCost *cost;
	Op op;
	bool is_vector;	   /* It uses vector registers, if only one lane. */
	guint float_bytes; /* 4 or 8; 0 if it is no floating-point instruction. */
	guint packed_bits; /* 0 for a scalar. */
	bool is_copy;
	const MemoryAccess *access; /* NULL if it has none, as is `stream`. */
	const Stream *stream;
	bool is_stack_slot;

	const Input *inputs;
	guint input_count;
	guint user_count;
	guint user; /* The last of them. */
	bool is_invariant;
	bool is_data;	 /* It depends on more than counters and invariants. */
	guint component; /* Equal for the values of one cycle. */
	CycleKind cycle;
	bool is_fed;	     /* Its cycle takes in data from outside, as a checksum does. */
	guint chain_latency; /* What it adds to the longest recurrence. */
	bool is_critical;    /* On the longest recurrence. */
	double share;	     /* Of the loop's time. */
} Value;

typedef struct {
	Value *values; /* One for each instruction of the path. */
	guint count;
	const Streams *streams;
	const Strides *strides;
	bool *is_sparse; /* For each stream; see access_find_sparse_streams. */
	GArray *inputs;
	bool has_call;
	bool repeats; /* False if most of its runs are seen to end with their first iteration. */
	double share; /* Of the loop's time, on this path; 1 if it is not known. */
} Body;

void body_init(Body *body, const Uarch *uarch, const LoopFacts *facts);
void body_deinit(Body *body);

/* NOLINTBEGIN(bugprone-macro-parentheses): `value` is a name that it declares. */
#define BODY_FOR_EACH(value, body)                                                                 \
	for (const Value *value = (body)->values; value < (body)->values + (body)->count; value++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What an explicit operand reads, counted from the last one back; NULL if the path does not
 * write it, or it is no register. */
const Value *body_operand_source(const Body *body, const Value *value, guint from_last);
/* What a fused multiply-add adds. */
const Value *body_addend_source(const Body *body, const Value *value);

/* Whether it begins by setting RBP, so that what RBP points at is on the stack. */
bool function_keeps_frame_pointer(const Function *function);

/* Whether an operand is a slot of its stack frame. Without a frame pointer, RBP points anywhere. */
bool function_has_slot_at(const Function *function, const ZydisDecodedOperand *operand);

/* Whether a block ends in a branch of which one way soon leads to an abort, a panic or a throw. */
bool function_block_is_check(const Function *function, const Block *block);

/* The share of the loop's time that the instruction at an address has. */
double facts_share_at(const LoopFacts *facts, ElfVaddr address);

static inline bool value_is_arithmetic(const Value *value)
{
	return value->op >= OP_ADD && value->op <= OP_MIN_MAX;
}

/* It touches another address in each iteration. */
static inline bool value_moves(const Value *value)
{
	return value->stream && (value->stream->kind != STEP_CONSTANT || value->stream->step_bytes);
}

static inline bool value_is_conditional_branch(const Value *value)
{
	return value->instruction->info.meta.category == ZYDIS_CATEGORY_COND_BR;
}
