#include "analyze/counts/odometers/dataflow.h"

#include "analyze/counts/doors.h"
#include "analyze/counts/odometers/execute.h"
#include "analyze/counts/routes.h"

/* Real code settles in about six. */
#define MAX_PASSES 24
#define MAX_CODE_BYTES (64 << 10)
#define MAX_FLAG_TEST_INSTRUCTIONS 8

static bool can_follow(const Function *code)
{
	if (code->blocks->len == 0 || code->blocks->len > MACHINE_MAX_BLOCKS ||
	    code->code->len > MAX_CODE_BYTES || function_find_block(code, code->entry) == NO_INDEX)
		return false;
	for (guint i = 0; i < code->blocks->len; i++)
		if (function_block(code, i)->flags & BLOCK_UNRESOLVED_JUMP ||
		    function_block(code, i)->instruction_count > MACHINE_MAX_BLOCK_INSTRUCTIONS)
			return false;
	return true;
}

static void note_changes(const Machine *machine, const Cells *from, const Cells *to,
			 Changes *changes)
{
	for (guint cell = 0; cell < machine_cell_count(machine); cell++) {
		if (from->values[cell] == to->values[cell])
			continue;

		Value before = machine_value(machine, from, cell);
		Value after = machine_value(machine, to, cell);
		if (!value_agrees(&before, &after))
			changes->varying |= cell_bit(cell);
		else if (after.narrow && !before.narrow)
			changes->narrowed |= cell_bit(cell);
	}
}

/* The cells that may hold something else on an edge than the end of its block says. */
static CellSet find_unsure(const Dataflow *dataflow, guint from, guint to)
{
	CellSet presumed = dataflow->blocks[from].presumed;

	return presumed && !function_loop_holds_block(
				   dataflow->code,
				   (guint)function_block(dataflow->code, from)->loop, to)
		       ? presumed
		       : 0;
}

/* A cell gets a symbol of its own where the paths disagree. `first` is for the entry block.
 * `passed_over` is a predecessor to leave out, or NULL. */
static Run join(Dataflow *dataflow, guint block, const Cells *first, const BlockFlow *passed_over)
{
	const Graph *predecessors = dataflow->predecessors;
	guint cell_count = machine_cell_count(dataflow->machine);
	Changes changes = dataflow->blocks[block].back;
	guint32 doubtful = dataflow->blocks[block].start.doubtful;

	for (guint i = predecessors->first[block]; i < predecessors->first[block + 1]; i++) {
		const BlockFlow *from = &dataflow->blocks[predecessors->targets[i]];

		if (!from->reached || from == passed_over)
			continue;
		first = first ?: &from->end.cells;
		doubtful |= from->end.cells.doubtful;
		changes.varying |= find_unsure(dataflow, predecessors->targets[i], block);
		note_changes(dataflow->machine, first, &from->end.cells, &changes);
	}

	Run run = { .block = block };
	if (first)
		run.cells = *first;
	for (guint cell = 0; cell < cell_count; cell++)
		if (changes.varying & cell_bit(cell))
			machine_forget(dataflow->machine, &run, cell);
		else if (changes.narrowed & cell_bit(cell))
			machine_narrow(dataflow->machine, &run.cells, cell);
	run.cells.doubtful = doubtful;
	run.written = 0;
	return run;
}

/* These may set errno, so a compiler reloads a global bound after them, though it is unchanged. */
static bool is_mathematics(const char *callee)
{
	static const char *const names[] = { "sqrt", "pow", "exp", "log", "sin", "cos", "sincos" };
	gsize length = callee ? strcspn(callee, "f@") : 0;

	for (guint i = 0; length > 0 && i < G_N_ELEMENTS(names); i++)
		if (strlen(names[i]) == length && strncmp(callee, names[i], length) == 0)
			return strcspn(callee, "@") <= length + 1;
	return false;
}

/* Runs a block's instructions up to the one that holds `stop`, and leaves the last one decoded.
 * True if a premise could decide any of them. */
static bool run_block(Dataflow *dataflow, Run *run, ElfVaddr stop, Instruction *instruction)
{
	const Premise *premise = &dataflow->blocks[run->block].premise;
	bool has_choice = false;
	const Block *block = function_block(dataflow->code, run->block);
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(dataflow->code, block->address, &size_bytes);

	size_bytes = bytes ? MIN(size_bytes, block->size_bytes) : 0;
	for (gsize at = 0; at < size_bytes; at += instruction->info.length) {
		ElfVaddr address = { block->address.value + at };

		if (!instruction_decode(instruction, address, bytes + at, size_bytes - at) ||
		    stop.value - address.value < instruction->info.length)
			break;

		bool is_choice = foregone_is_possible(instruction);
		has_choice |= is_choice;
		if (!is_choice || !foregone_execute(dataflow->machine, run, instruction, premise))
			execute_instruction(dataflow->machine, run, instruction);
		if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL &&
		    !is_mathematics(function_find_callee(dataflow->code, address)))
			machine_forget_globals(dataflow->machine, run);
	}
	return has_choice;
}

/* Whether its last branch has one way that stays in its loop, and one that leaves. */
static bool may_end_loop(const Dataflow *dataflow, guint index)
{
	const Block *block = function_block(dataflow->code, index);
	guint staying_count = 0;

	for (guint i = 0; block->loop != NO_INDEX && i < block->successor_count; i++)
		staying_count +=
			function_loop_holds_block(dataflow->code, (guint)block->loop,
						  function_successor(dataflow->code, block, i));
	return dataflow->blocks[index].taken != NO_INDEX && block->successor_count == 2 &&
	       staying_count == 1;
}

/* For such a block, with these flags at its end. */
static Premise find_premise(const Dataflow *dataflow, guint index, const Comparison *flags)
{
	const BlockFlow *flow = &dataflow->blocks[index];
	bool stays_by_jump = function_loop_holds_block(
		dataflow->code, (guint)function_block(dataflow->code, index)->loop,
		(guint)flow->taken);

	return (Premise){ *flags, condition_of_jump(flow->last, flags, stays_by_jump) };
}

/* A way to such a block that sets a flag for it to end the loop, as an iterator does when it has
 * run out; or NULL. */
static const BlockFlow *find_last_way(Dataflow *dataflow, guint index)
{
	const Graph *predecessors = dataflow->predecessors;
	const BlockFlow *found = NULL;
	guint way_count = 0;
	Instruction last;

	if (predecessors->first[index + 1] - predecessors->first[index] < 2 ||
	    function_block(dataflow->code, index)->instruction_count > MAX_FLAG_TEST_INSTRUCTIONS)
		return NULL;
	for (guint i = predecessors->first[index]; i < predecessors->first[index + 1]; i++) {
		guint from = predecessors->targets[i];
		Run run = { .cells = dataflow->blocks[from].end.cells, .block = index };

		if (function_block(dataflow->code, from)->loop !=
		    function_block(dataflow->code, index)->loop)
			return NULL;
		if (!dataflow->blocks[from].reached)
			continue;
		way_count++;
		run_block(dataflow, &run, (ElfVaddr){ G_MAXUINT64 }, &last);
		if (premise_is_false(find_premise(dataflow, index, &run.flags)))
			found = &dataflow->blocks[from];
	}
	return way_count > 1 ? found : NULL;
}

/* Runs such a block once more, as an iteration that goes on does. */
static void presume_going_on(Dataflow *dataflow, guint index, Run start, bool has_choice)
{
	BlockFlow *flow = &dataflow->blocks[index];
	const BlockFlow *last_way = flow->front_door ? NULL : find_last_way(dataflow, index);
	Changes changes = { 0 };
	Instruction last;

	if (!has_choice && !last_way)
		return;
	if (last_way)
		start = join(dataflow, index, NULL, last_way);
	flow->start = start.cells;
	flow->premise = find_premise(dataflow, index, &flow->end.flags);
	run_block(dataflow, &start, (ElfVaddr){ G_MAXUINT64 }, &last);
	note_changes(dataflow->machine, &flow->end.cells, &start.cells, &changes);
	flow->presumed = changes.varying | changes.narrowed;
	flow->end = start;
	flow->end.flags.known &= !last_way;
}

static void flow_through(Dataflow *dataflow, guint block, const Cells *on_entry)
{
	BlockFlow *flow = &dataflow->blocks[block];
	Instruction last = { 0 };
	ZyanU64 target = 0;

	Run start = flow->front_door ? (Run){ .cells = flow->front_door->start, .block = block }
				     : join(dataflow, block, on_entry, NULL);
	flow->start = start.cells;
	flow->end = start;
	flow->premise.condition = 0;
	flow->presumed = 0;

	bool has_choice = run_block(dataflow, &flow->end, (ElfVaddr){ G_MAXUINT64 }, &last);
	flow->reached = true;
	flow->last = last.info.mnemonic;
	flow->taken = NO_INDEX;
	if (last.info.meta.category == ZYDIS_CATEGORY_COND_BR &&
	    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&last.info, last.operands, last.address.value,
						  &target)))
		flow->taken = function_find_block(dataflow->code, (ElfVaddr){ target });
	if (!on_entry && may_end_loop(dataflow, block))
		presume_going_on(dataflow, block, start, has_choice);
}

/* Each pass hopes that an edge back to a block changes nothing. True if it has to think again. */
static bool learn_from_edge(Dataflow *dataflow, Edge edge)
{
	const BlockFlow *from = &dataflow->blocks[edge.from];
	BlockFlow *to = &dataflow->blocks[edge.to];
	Changes before = to->back;
	guint32 doubtful = to->start.doubtful;

	note_changes(dataflow->machine, &to->start, &from->end.cells, &to->back);
	to->back.varying |= find_unsure(dataflow, edge.from, edge.to);
	to->start.doubtful |= from->end.cells.doubtful;
	return before.varying != to->back.varying || before.narrowed != to->back.narrowed ||
	       doubtful != to->start.doubtful;
}

static bool run_pass(Dataflow *dataflow, const GraphSearch *search)
{
	const Graph *graph = search->graph;
	guint version = machine_slot_version(dataflow->machine);
	Cells on_entry = machine_restart(dataflow->machine);
	g_autoptr(GArray) back_edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	bool again = false;

	for (guint i = 0; i < graph->node_count; i++)
		dataflow->blocks[i].reached = false;
	for (guint i = search->count; i-- > 0;) {
		guint block = search->postorder[i];

		flow_through(dataflow, block, i + 1 == search->count ? &on_entry : NULL);
		for (guint j = graph->first[block]; j < graph->first[block + 1]; j++)
			if (dataflow->blocks[graph->targets[j]].reached)
				edges_add(back_edges, block, graph->targets[j]);
	}
	for (guint i = 0; i < back_edges->len; i++)
		again |= learn_from_edge(dataflow, g_array_index(back_edges, Edge, i));
	return again || version != machine_slot_version(dataflow->machine);
}

/* Each way to a side door is taken to pass the start of its loop's header, so that all iterations
 * begin with the same symbols. */
static GArray *list_edges(const Function *code, BlockFlow *blocks)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(Edge));

	for (guint i = 0; i < code->loops->len; i++) {
		gint side = doors_find_side(code, i);

		if (side == NO_INDEX || side == function_find_block(code, code->entry))
			continue;
		blocks[side].front_door = &blocks[function_loop(code, i)->header];
		edges_add(edges, function_loop(code, i)->header, (guint)side);
	}
	for (guint i = 0; i < code->blocks->len; i++) {
		for (guint j = 0; j < function_block(code, i)->successor_count; j++) {
			guint to = function_successor(code, function_block(code, i), j);

			edges_add(edges, i,
				  blocks[to].front_door ? (guint)(blocks[to].front_door - blocks)
							: to);
		}
	}
	return edges;
}

/* Code that a JIT has made to be entered in mid-loop runs from its entry into a trap. The way in
 * follows that. */
static guint find_way_in(const Function *code, const Graph *successors)
{
	guint entry = (guint)function_find_block(code, code->entry);
	g_autofree bool *reached = graph_find_reached(successors, entry);

	for (guint i = 0; i < code->loops->len; i++)
		if (reached[function_loop(code, i)->header])
			return entry;
	for (guint i = entry + 1; i < code->blocks->len && code->loops->len > 0; i++)
		if (!reached[i] && reached[i - 1] &&
		    function_block(code, i - 1)->flags & BLOCK_NEVER_RETURNS)
			return i;
	return entry;
}

Dataflow *dataflow_create(const Function *code)
{
	if (!can_follow(code))
		return NULL;

	BlockFlow *blocks = g_new0(BlockFlow, code->blocks->len);
	g_autoptr(GArray) edges = list_edges(code, blocks);
	g_autoptr(Graph) successors = graph_create(code->blocks->len, edges);
	g_autoptr(GraphSearch) search = graph_search_create(successors);
	guint entry = find_way_in(code, successors);
	Dataflow *dataflow = g_new0(Dataflow, 1);
	*dataflow = (Dataflow){ code, machine_create(), blocks,
				graph_create_reversed(code->blocks->len, edges),
				.returns = routes_find_returning(code) };
	dataflow->dominators = graph_find_dominators(successors, dataflow->predecessors, entry);
	graph_search_visit(search, entry);
	for (guint pass = 0; pass < MAX_PASSES; pass++)
		if (!run_pass(dataflow, search))
			return dataflow;
	dataflow_destroy(dataflow);
	return NULL;
}

void dataflow_destroy(Dataflow *dataflow)
{
	machine_destroy(dataflow->machine);
	graph_destroy(dataflow->predecessors);
	g_free(dataflow->dominators);
	g_free(dataflow->returns);
	g_free(dataflow->blocks);
	g_free(dataflow);
}

bool dataflow_find_cells(Dataflow *dataflow, guint block, ElfVaddr address, Cells *cells)
{
	Run run = { .cells = dataflow->blocks[block].start, .block = block };
	Instruction instruction;

	if (!dataflow->blocks[block].reached)
		return false;
	run_block(dataflow, &run, address, &instruction);
	*cells = run.cells;
	return true;
}

bool dataflow_is_error_exit(const Dataflow *dataflow, guint from, guint to)
{
	return function_block(dataflow->code, to)->flags & BLOCK_NEVER_RETURNS ||
	       (dataflow->returns[from] && !dataflow->returns[to]);
}

bool dataflow_dominates(const Dataflow *dataflow, guint block, guint other)
{
	gint at = (gint)other;

	while (at != NO_INDEX && at != (gint)block)
		at = dataflow->dominators[at];
	return at != NO_INDEX;
}

bool dataflow_is_invariant(const Dataflow *dataflow, const Value *value, gint loop)
{
	const Function *code = dataflow->code;

	for (guint i = 0; i < AFFINE_MAX_TERMS && value->sum.symbols[i]; i++) {
		guint block = symbol_block(value->sum.symbols[i]);
		const Derivation *derivation =
			machine_derivation(dataflow->machine, value->sum.symbols[i]);

		if (derivation && !dataflow_is_invariant(dataflow, &derivation->input, loop))
			return false;
		if (!derivation && block != MACHINE_ON_ENTRY &&
		    (loop == NO_INDEX || function_loop_holds_block(code, (guint)loop, block)))
			return false;
	}
	return true;
}

bool dataflow_find_arriving(const Dataflow *dataflow, guint loop, guint cell, bool inside,
			    Value *value)
{
	const Function *code = dataflow->code;
	const Graph *predecessors = dataflow->predecessors;
	guint header = function_loop(code, loop)->header;
	bool found = !inside && function_find_block(code, code->entry) == (gint)header;

	*value = value_of_symbol(symbol_make(MACHINE_ON_ENTRY, 0, cell));
	for (guint i = predecessors->first[header]; i < predecessors->first[header + 1]; i++) {
		guint from = predecessors->targets[i];

		if (!dataflow->blocks[from].reached ||
		    function_loop_holds_block(dataflow->code, loop, from) != inside)
			continue;

		Value arriving =
			machine_value(dataflow->machine, &dataflow->blocks[from].end.cells, cell);
		if ((found && !value_agrees(value, &arriving)) ||
		    find_unsure(dataflow, from, header) & cell_bit(cell))
			return false;
		arriving.narrow |= found && value->narrow;
		*value = arriving;
		found = true;
	}
	return found;
}
