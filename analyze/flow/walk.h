/* analyze/flow/walk.h
 *
 * Decodes a function by following control from its entry, then from whatever that leaves out,
 * until each byte belongs to exactly one Node.
 */
#pragma once

#include "analyze/flow/step.h"
#include "analyze/instruction.h"

/* An instruction in its function. */
typedef struct {
	Step step;
	guint32 flags;	  /* The BlockFlags that it gives its block. */
	gint32 last_jump; /* Of those that lead here. */
	gint32 table;	  /* For an indirect jump: into Walk.tables. */
	bool falls_through;
} Node;

typedef struct {
	guint32 from;	 /* A Node. */
	gint32 previous; /* Another Jump to the same place. */
	guint64 to;
} Jump;

typedef struct {
	ElfRange range;
	const guint8 *code;
	gint32 *nodes; /* For each byte. */
} Span;

typedef struct {
	const FlowImage *image;
	GArray *spans;	   /* Span, by address. */
	GArray *nodes;	   /* Node, in the order found; the entry is the first. */
	GArray *jumps;	   /* Jump. */
	GPtrArray *tables; /* Each a GArray of distinct guint64 targets. Jumps may share one. */
} Walk;

Walk *walk_create(const Function *function, const FlowImage *image);
void walk_destroy(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_destroy)

static inline Node *walk_node(const Walk *walk, guint index)
{
	return &g_array_index(walk->nodes, Node, index);
}

/* NULL outside the function. */
const Span *walk_find_span(const Walk *walk, guint64 address);
/* The Node that holds a byte, or NO_INDEX. */
gint walk_find_node(const Walk *walk, guint64 address);
/* The Node that falls through into this one, or NO_INDEX. */
gint walk_find_previous(const Walk *walk, guint node);
bool walk_decode(const Walk *walk, guint node, Instruction *instruction);
