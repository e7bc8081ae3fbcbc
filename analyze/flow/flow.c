#include "analyze/flow/flow.h"

#include "analyze/flow/loops.h"
#include "analyze/flow/walk.h"

/* Runs of these Nodes make blocks of their own. */
#define FILLER_FLAGS (BLOCK_UNDECODABLE | BLOCK_PADDING)

typedef struct {
	Function *function;
	const Walk *walk;
	guint32 *blocks;    /* For each Node. */
	GArray *last_nodes; /* For each block. */
	GArray *calls;
} Cutter;

static bool continues_block(const Node *last, const Node *node)
{
	if (node->last_jump != NO_INDEX ||
	    (last->flags & FILLER_FLAGS) != (node->flags & FILLER_FLAGS))
		return false;
	return (node->flags & FILLER_FLAGS) ||
	       (last->falls_through && last->step.kind != STEP_BRANCH);
}

static void note_call(Cutter *cutter, const Node *node)
{
	const Step *step = &node->step;
	bool is_jump = node->flags & BLOCK_TAIL_CALLS && step->kind != STEP_INDIRECT_JUMP;
	FlowCall call = { { step->address }, step_callee(step), is_jump };

	if (step->target && (is_jump || step->kind == STEP_CALL))
		g_array_append_val(cutter->calls, call);
}

static void cut_span(Cutter *cutter, const Span *span)
{
	GArray *blocks = cutter->function->blocks;
	const Node *last = NULL;

	for (gsize offset = 0; offset < span->range.size_bytes; offset += last->step.size_bytes) {
		guint index = span->nodes[offset];
		const Node *node = walk_node(cutter->walk, index);

		if (!last || index == 0 || !continues_block(last, node)) {
			Block fresh = { .address = { node->step.address }, .loop = NO_INDEX };

			g_array_append_val(blocks, fresh);
			g_array_append_val(cutter->last_nodes, index);
		}
		Block *block = &g_array_index(blocks, Block, blocks->len - 1);

		block->size_bytes += node->step.size_bytes;
		block->instruction_count += node->step.kind != STEP_UNDECODABLE;
		block->flags |= node->flags;
		cutter->blocks[index] = blocks->len - 1;
		g_array_index(cutter->last_nodes, guint, blocks->len - 1) = index;
		note_call(cutter, node);
		last = node;
	}
}

/* Targets that lie in one block must come one after the other. */
static void add_successor(Cutter *cutter, Block *block, guint64 address)
{
	Function *function = cutter->function;
	gint node = walk_find_node(cutter->walk, address);

	if (node == NO_INDEX || (block->successor_count &&
				 function_successor(function, block, block->successor_count - 1) ==
					 cutter->blocks[node]))
		return;
	g_array_append_val(function->successors, cutter->blocks[node]);
	block->successor_count++;
}

static bool ends_span(const Walk *walk, const Span *span, const Step *call)
{
	const Step *last = &walk_node(walk, span->nodes[span->range.size_bytes - 1])->step;

	return last->kind == STEP_CALL && last->target == call->target;
}

/* A callee may return from some calls and not from others, as one that reports both warnings and
 * errors does. Only the compiler was told which, and it lines the latter up in the cold part. So
 * where that part ends in such a call, one that runs into another way in from the hot part is of
 * the same kind. */
static bool is_dead_end(const Walk *walk, const Step *step)
{
	if (step->kind != STEP_CALL || !step->target)
		return false;
	const Span *span = walk_find_span(walk, step->address);
	gint next = walk_find_node(walk, step_end(step));

	if (next == NO_INDEX || span == walk_find_span(walk, walk_node(walk, 0)->step.address) ||
	    !ends_span(walk, span, step))
		return false;
	for (gint i = walk_node(walk, next)->last_jump; i != NO_INDEX;) {
		const Jump *jump = &g_array_index(walk->jumps, Jump, i);

		if (walk_find_span(walk, walk_node(walk, jump->from)->step.address) != span)
			return true;
		i = jump->previous;
	}
	return false;
}

static void link_block(Cutter *cutter, Block *block, const Node *last)
{
	const Step *step = &last->step;

	block->first_successor = cutter->function->successors->len;
	if (last->falls_through && !is_dead_end(cutter->walk, step))
		add_successor(cutter, block, step_end(step));
	if ((step->kind == STEP_BRANCH || step->kind == STEP_JUMP) && !step->through_slot)
		add_successor(cutter, block, step->target);
	if (last->table != NO_INDEX) {
		const GArray *targets = g_ptr_array_index(cutter->walk->tables, last->table);

		for (guint i = 0; i < targets->len; i++)
			add_successor(cutter, block, g_array_index(targets, guint64, i));
	}
	/* No compiler lets a call return past the end of its function. */
	if (step->kind == STEP_CALL && block->successor_count == 0)
		block->flags |= BLOCK_NEVER_RETURNS;
}

GArray *flow_analyze(Function *function, const FlowImage *image)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(FlowCall));

	g_array_set_size(function->blocks, 0);
	g_array_set_size(function->successors, 0);
	g_array_set_size(function->loops, 0);
	if (function->code->len == 0)
		return calls;

	g_autoptr(Walk) walk = walk_create(function, image);
	g_autofree guint32 *blocks = g_new0(guint32, walk->nodes->len);
	g_autoptr(GArray) last_nodes = g_array_new(FALSE, FALSE, sizeof(guint));
	Cutter cutter = { function, walk, blocks, last_nodes, calls };

	for (guint i = 0; i < walk->spans->len; i++)
		cut_span(&cutter, &g_array_index(walk->spans, Span, i));
	g_autofree gint32 *tables = g_new(gint32, function->blocks->len);

	for (guint i = 0; i < function->blocks->len; i++) {
		const Node *last = walk_node(walk, g_array_index(last_nodes, guint, i));

		link_block(&cutter, &g_array_index(function->blocks, Block, i), last);
		tables[i] = last->table;
	}
	loops_find(function, tables, walk->tables->len);
	return calls;
}
