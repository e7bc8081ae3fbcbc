#include "analyze/advice/cycles.h"

#include "analyze/flow/graph.h"

/* What a cycle's values have in common. */
typedef struct {
	bool exists;
	Op op;	       /* OP_OTHER until one is seen. */
	bool is_mixed; /* No one associative operation describes it. */
	bool takes_variables;
	bool takes_data;
	bool is_used;
	bool is_float;
} Cycle;

guint cycles_count_inputs(const Body *body, const Value *value, const Input **last)
{
	guint count = 0;

	for (guint i = 0; i < value->input_count; i++) {
		if (body->values[value->inputs[i].producer].component != value->component)
			continue;
		count++;
		*last = &value->inputs[i];
	}
	return count;
}

bool cycles_only_adds(const Body *body, const Value *value)
{
	const Input *input = NULL;

	if (cycles_count_inputs(body, value, &input) != 1 || input->is_address)
		return false;
	return value->op == OP_ADD ||
	       (value->op == OP_FMA &&
		body_addend_source(body, value) == &body->values[input->producer]);
}

static bool is_bitwise(const Value *value)
{
	ZydisMnemonic mnemonic = value->instruction->info.mnemonic;

	return mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_OR;
}

static void add_member(const Body *body, const Value *value, Cycle *cycle)
{
	const Input *input = NULL;
	guint count = cycles_count_inputs(body, value, &input);
	Op op = cycles_only_adds(body, value) ? OP_ADD : value->op;

	if (count == 0)
		return;
	cycle->exists = true;
	cycle->is_float |= value->float_bytes > 0;
	cycle->takes_variables |= value_moves(value);
	cycle->takes_data |= value_moves(value) && value->stream->kind <= STEP_INVARIANT;
	/* What goes through an array is a new element each time, not one variable. */
	cycle->is_mixed |= count > 1 || input->is_address ||
			   (value_moves(value) && (input->reg < 0 || value->access->stores));
	if (op == OP_MOVE)
		return;
	cycle->is_mixed |=
		(cycle->op && cycle->op != op) ||
		!(op == OP_ADD || op == OP_MULTIPLY || op == OP_MIN_MAX || is_bitwise(value));
	cycle->op = op;
}

/* Writing each partial result to one variable in memory is no use of it. */
static bool only_stores_variable(const Value *value)
{
	return value->op == OP_MOVE && value->access && value->access->stores &&
	       !value_moves(value) && !value->user_count;
}

static void add_crossings(const Body *body, const Value *value, Cycle *cycles)
{
	for (guint i = 0; i < value->input_count; i++) {
		const Value *producer = &body->values[value->inputs[i].producer];

		if (producer->component == value->component)
			continue;
		cycles[value->component].takes_variables |= !producer->is_invariant;
		cycles[value->component].takes_data |= producer->is_data;
		cycles[producer->component].is_used |= !only_stores_variable(value);
	}
}

static CycleKind kind_of(const Cycle *cycle)
{
	if (!cycle->exists)
		return CYCLE_NONE;
	if (cycle->is_mixed)
		return CYCLE_RECURRENCE;
	if (cycle->op == OP_ADD && !cycle->takes_variables && !cycle->is_float)
		return CYCLE_COUNTER;
	return cycle->is_used ? CYCLE_RECURRENCE : CYCLE_REDUCTION;
}

void cycles_classify(Body *body)
{
	g_autoptr(GArray) edges = g_array_sized_new(FALSE, FALSE, sizeof(Edge), body->inputs->len);
	g_autofree Cycle *cycles = g_new0(Cycle, body->count);

	for (guint i = 0; i < body->count; i++)
		for (guint j = 0; j < body->values[i].input_count; j++)
			edges_add(edges, body->values[i].inputs[j].producer, i);
	g_autofree guint32 *components = graph_find_components(body->count, edges);

	for (guint i = 0; i < body->count; i++)
		body->values[i].component = components[i];
	BODY_FOR_EACH (value, body) {
		add_member(body, value, &cycles[value->component]);
		add_crossings(body, value, cycles);
	}
	for (guint i = 0; i < body->count; i++) {
		body->values[i].cycle = kind_of(&cycles[components[i]]);
		body->values[i].is_fed = cycles[components[i]].takes_data;
	}
}
