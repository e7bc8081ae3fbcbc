#include "analyze/flow/walk.h"

#include "analyze/flow/jump_table.h"

/* Jump tables that would bring a function past this many edges stay unresolved. */
#define MAX_JUMPS (1 << 22)

/* What is still to follow, surest first. */
typedef struct {
	Walk *walk;
	JumpResolver *resolver;
	guint next_jump;
	GQueue indirect_jumps; /* Nodes. */
	GQueue undecodable;    /* Nodes. */
} Walker;

static int compare_spans(gconstpointer a, gconstpointer b)
{
	return elf_vaddr_compare(&((const Span *)a)->range.start, &((const Span *)b)->range.start);
}

const Span *walk_find_span(const Walk *walk, guint64 address)
{
	for (guint i = 0; i < walk->spans->len; i++) {
		const Span *span = &g_array_index(walk->spans, Span, i);

		if (elf_range_contains(span->range, (ElfVaddr){ address }))
			return span;
	}
	return NULL;
}

gint walk_find_node(const Walk *walk, guint64 address)
{
	const Span *span = walk_find_span(walk, address);

	return span ? span->nodes[address - span->range.start.value] : NO_INDEX;
}

gint walk_find_previous(const Walk *walk, guint node)
{
	gint previous = walk_find_node(walk, walk_node(walk, node)->step.address - 1);

	return previous != NO_INDEX && walk_node(walk, previous)->falls_through ? previous
										: NO_INDEX;
}

bool walk_decode(const Walk *walk, guint node, Instruction *instruction)
{
	const Step *step = &walk_node(walk, node)->step;
	const Span *span = walk_find_span(walk, step->address);

	return instruction_decode(instruction, (ElfVaddr){ step->address },
				  span->code + (step->address - span->range.start.value),
				  step->size_bytes);
}

static Step decode_at(const Span *span, gsize offset)
{
	return step_decode(span->range.start.value + offset, span->code + offset,
			   span->range.size_bytes - offset);
}

static void claim_bytes(const Span *span, const Step *step, guint node)
{
	gint32 *nodes = span->nodes + (step->address - span->range.start.value);

	for (guint i = 0; i < step->size_bytes; i++)
		nodes[i] = (gint32)node;
}

static guint add_node(Walk *walk, const Span *span, Step step, guint32 flags)
{
	Node node = { .step = step, .flags = flags, .last_jump = NO_INDEX, .table = NO_INDEX };

	claim_bytes(span, &step, walk->nodes->len);
	g_array_append_val(walk->nodes, node);
	return walk->nodes->len - 1;
}

static void add_jump(Walk *walk, guint from, guint64 to)
{
	Jump jump = { .from = from, .previous = NO_INDEX, .to = to };

	g_array_append_val(walk->jumps, jump);
}

static bool callee_returns(const Walk *walk, const Step *step)
{
	return !step->target ||
	       walk->image->callee_returns(walk->image->context, step_callee(step));
}

/* Notes where control goes after a Node. */
static void follow(Walker *walker, guint index)
{
	Walk *walk = walker->walk;
	Node *node = walk_node(walk, index);
	const Step *step = &node->step;

	node->falls_through = step->kind < STEP_JUMP;
	switch (step->kind) {
	case STEP_CALL:
		node->falls_through = callee_returns(walk, step);
		node->flags |= node->falls_through ? 0 : BLOCK_NEVER_RETURNS;
		break;
	case STEP_BRANCH:
	case STEP_JUMP:
		if (!step->through_slot && walk_find_span(walk, step->target))
			add_jump(walk, index, step->target);
		else
			node->flags |= BLOCK_TAIL_CALLS;
		break;
	case STEP_INDIRECT_JUMP:
		g_queue_push_tail(&walker->indirect_jumps, GUINT_TO_POINTER(index));
		break;
	case STEP_UNDECODABLE:
		/* It may be an instruction newer than the decoder, so control goes on. */
		node->flags |= BLOCK_UNDECODABLE;
		g_queue_push_tail(&walker->undecodable, GUINT_TO_POINTER(index));
		break;
	case STEP_RETURN:
		node->flags |= BLOCK_RETURNS;
		break;
	case STEP_TRAP:
	case STEP_BREAKPOINT:
		node->flags |= BLOCK_NEVER_RETURNS;
		break;
	default:
		break;
	}
}

/* The first Node that has one of a Step's bytes already, or NO_INDEX. */
static gint find_overlap(const Span *span, const Step *step)
{
	const gint32 *nodes = span->nodes + (step->address - span->range.start.value);

	for (guint i = 1; i < step->size_bytes; i++)
		if (nodes[i] != NO_INDEX)
			return nodes[i];
	return NO_INDEX;
}

/* Decodes straight on until control leaves or meets known code. */
static void run_from(Walker *walker, guint64 address)
{
	Walk *walk = walker->walk;
	const Span *span;

	while ((span = walk_find_span(walk, address))) {
		gsize offset = address - span->range.start.value;

		if (span->nodes[offset] != NO_INDEX)
			return;
		Step step = decode_at(span, offset);
		gint overlap = find_overlap(span, &step);

		if (overlap != NO_INDEX) {
			Step *known = &walk_node(walk, overlap)->step;

			/* A jump over a prefix, as glibc's over `lock`: it is one instruction. */
			if (step_end(known) == step_end(&step) && known->kind == STEP_PLAIN &&
			    step.kind == STEP_PLAIN) {
				*known = step;
				claim_bytes(span, &step, overlap);
				return;
			}
			step = (Step){ .address = address,
				       .size_bytes = 1,
				       .kind = STEP_UNDECODABLE };
		}
		guint index = add_node(walk, span, step, 0);

		follow(walker, index);
		if (!walk_node(walk, index)->falls_through || step.kind == STEP_UNDECODABLE)
			return;
		address = step_end(&step);
	}
}

static void follow_next_jump(Walker *walker)
{
	Walk *walk = walker->walk;
	guint index = walker->next_jump++;
	guint64 to = g_array_index(walk->jumps, Jump, index).to;

	run_from(walker, to);
	Node *target = walk_node(walk, walk_find_node(walk, to));

	g_array_index(walk->jumps, Jump, index).previous = target->last_jump;
	target->last_jump = (gint32)index;
}

static void follow_indirect_jump(Walker *walker, guint index)
{
	Walk *walk = walker->walk;
	Node *node = walk_node(walk, index);

	if (walk->jumps->len > MAX_JUMPS) {
		node->flags |= BLOCK_UNRESOLVED_JUMP;
		return;
	}
	node->table = jump_resolver_resolve(walker->resolver, index, &node->flags);
	if (node->table == NO_INDEX)
		return;
	const GArray *targets = g_ptr_array_index(walk->tables, node->table);

	for (guint i = 0; i < targets->len; i++)
		add_jump(walk, index, g_array_index(targets, guint64, i));
}

static void explore(Walker *walker, guint64 address)
{
	run_from(walker, address);
	for (;;) {
		if (walker->next_jump < walker->walk->jumps->len) {
			follow_next_jump(walker);
		} else if (walker->indirect_jumps.length) {
			guint node = GPOINTER_TO_UINT(g_queue_pop_head(&walker->indirect_jumps));

			follow_indirect_jump(walker, node);
		} else if (walker->undecodable.length) {
			guint node = GPOINTER_TO_UINT(g_queue_pop_head(&walker->undecodable));

			run_from(walker, step_end(&walk_node(walker->walk, node)->step));
		} else {
			return;
		}
	}
}

/* What no edge reaches is padding, or code such as an exception's landing pad. */
static void explore_gaps(Walker *walker, const Span *span)
{
	for (gsize offset = 0; offset < span->range.size_bytes; offset++) {
		if (span->nodes[offset] != NO_INDEX)
			continue;
		Step step = decode_at(span, offset);

		if ((step.kind == STEP_NOP || step.kind == STEP_BREAKPOINT) &&
		    find_overlap(span, &step) == NO_INDEX)
			add_node(walker->walk, span, step, BLOCK_PADDING);
		else
			explore(walker, step.address);
	}
}

static GArray *create_spans(const Function *function)
{
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(Span));
	const guint8 *code = function->code->data;

	for (guint i = 0; i < function->ranges->len; i++) {
		ElfRange range = g_array_index(function->ranges, ElfRange, i);
		Span span = { range, code, g_new(gint32, range.size_bytes) };

		for (gsize offset = 0; offset < range.size_bytes; offset++)
			span.nodes[offset] = NO_INDEX;
		g_array_append_val(spans, span);
		code += range.size_bytes;
	}
	g_array_sort(spans, compare_spans);
	return spans;
}

Walk *walk_create(const Function *function, const FlowImage *image)
{
	Walk *walk = g_new0(Walk, 1);

	walk->image = image;
	walk->spans = create_spans(function);
	walk->nodes = g_array_sized_new(FALSE, FALSE, sizeof(Node), function->code->len / 4);
	walk->jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
	walk->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	g_autoptr(JumpResolver) resolver = jump_resolver_create(walk);
	Walker walker = { .walk = walk, .resolver = resolver };

	explore(&walker, function->entry.value);
	/* The entry's range comes first, since it is what leads into the cold ones. */
	for (guint i = 0; i < function->ranges->len; i++) {
		ElfVaddr start = g_array_index(function->ranges, ElfRange, i).start;
		const Span *span = walk_find_span(walk, start.value);

		if (span)
			explore_gaps(&walker, span);
	}
	return walk;
}

void walk_destroy(Walk *walk)
{
	for (guint i = 0; i < walk->spans->len; i++)
		g_free(g_array_index(walk->spans, Span, i).nodes);
	g_array_unref(walk->spans);
	g_array_unref(walk->nodes);
	g_array_unref(walk->jumps);
	g_ptr_array_unref(walk->tables);
	g_free(walk);
}
