/* A loop that needs more registers than there are, and keeps values on the stack. */
#include "analyze/advice/case.h"
#include "analyze/flow/graph.h"

#define LEAST_ACCESSES 4

/* Whether its work on data falls into parts that need nothing from each other, none of which is
 * more than half. Otherwise the loops would pass through arrays what now goes through the stack. */
static bool can_split(const Body *body)
{
	g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
	g_autofree guint *sizes = g_new0(guint, body->count);
	guint total = 0;
	guint largest = 0;

	for (guint i = 0; i < body->count; i++) {
		const Value *value = &body->values[i];

		for (guint j = 0; j < value->input_count; j++) {
			const Input *input = &value->inputs[j];

			if (input->is_address || !body->values[input->producer].is_data)
				continue;
			edges_add(edges, input->producer, i);
			edges_add(edges, i, input->producer);
		}
	}
	g_autofree guint32 *parts = graph_find_components(body->count, edges);

	for (guint i = 0; i < body->count; i++) {
		if (!body->values[i].is_data)
			continue;
		total++;
		sizes[parts[i]]++;
		largest = MAX(largest, sizes[parts[i]]);
	}
	return total && 2 * largest <= total;
}

void advise_spills(Case *loop)
{
	const Value *first = NULL;
	guint count = 0;

	BODY_FOR_EACH (value, &loop->body) {
		if (!value->is_stack_slot || value->op != OP_MOVE)
			continue;
		*case_scale(loop, value) = (InstructionScale){ 0, 0 };
		count++;
		if (!first || value->is_critical)
			first = value;
	}
	/* In doubt, the samples are on other accesses than these. */
	if (count < LEAST_ACCESSES || loop->is_in_doubt || case_has_advice(loop, "vectorize") ||
	    case_has_advice(loop, "wider") || loop->facts->is_generated ||
	    uarch_hides_spills(model_uarch(loop->model)) || !can_split(&loop->body))
		return;
	/* Several loops repeat some of the work of one. */
	loop->basis = GAIN_CEILING;
	case_advise(
		loop, case_gain(loop), first->instruction->address,
		"The loop has too few registers, and moves values to or from the stack %u times an "
		"iteration, as at %s. Split it into loops that each use fewer variables and "
		"arrays, "
		"or unroll it less.",
		count, value_place(loop, first).text);
}
