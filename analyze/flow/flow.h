/* analyze/flow/flow.h
 *
 * Finds the basic blocks and loops of x86-64 code. What lies outside the function, such as jump
 * tables and callees, it asks of a FlowImage.
 */
#pragma once

#include "analyze/function.h"

typedef struct {
	ElfVaddr address;
	bool is_slot; /* The address is that of a pointer to the callee, as with -fno-plt. */
} FlowCallee;

/* A call, or a jump that leaves the function. */
typedef struct {
	ElfVaddr address;
	FlowCallee callee;
	bool is_jump;
} FlowCall;

typedef struct {
	void *context;
	/* The bytes from an address on, or NULL. */
	const guint8 *(*read_bytes)(void *context, ElfVaddr address, gsize *size_bytes);
	bool (*read_pointer)(void *context, ElfVaddr slot, ElfVaddr *value);
	/* True when in doubt. */
	bool (*callee_returns)(void *context, FlowCallee callee);
} FlowImage;

/* Replaces the blocks, successors and loops of a function that has its entry, ranges and code.
 * The ranges must not overlap. Returns its FlowCalls, by address, for the caller to free. */
GArray *flow_analyze(Function *function, const FlowImage *image);
/* The same where only its own bytes are known. Every callee is taken to return. */
void flow_analyze_alone(Function *function);
