/* What a node needs besides its ports: the units that do one thing at a time. */
#include <math.h>

#include "analyze/model/simulation/state.h"

/* A unit is booked in fractions of a cycle. */
#define UNIT_TICKS 200

/* Takes a unit's earliest free time from a cycle on, and returns when that starts. */
static guint64 take_time(Simulation *simulation, guint unit, float cycles, guint64 cycle)
{
	guint ticks = (guint)lroundf(cycles * UNIT_TICKS);

	while (book(simulation, cycle)->unit_ticks[unit] == UNIT_TICKS)
		cycle++;
	for (guint64 at = cycle; ticks; at++) {
		guint8 *booked = &book(simulation, at)->unit_ticks[unit];
		guint taken = MIN(ticks, (guint)(UNIT_TICKS - *booked));

		*booked += taken;
		ticks -= taken;
	}
	return cycle;
}

/* Most cores need few of the units, so this is the common way out. */
static inline guint64 book_unit(Simulation *simulation, guint unit, float cycles, guint64 cycle)
{
	return cycles > 0 ? take_time(simulation, unit, cycles, cycle) : cycle;
}

static float cache_cycles(const Paces *paces, const Operation *operation, const Node *access)
{
	if (access->kind == NODE_LOAD && access->stage.repeats > 1 && paces->gathered_load > 0)
		return paces->gathered_load;
	if (access->kind == NODE_STORE)
		return operation->is_vector ? paces->vector_store : paces->integer_store;
	if (access->size_bytes >= 16)
		return access->size_bytes >= 32 ? paces->wide_load : paces->load_128;
	return operation->is_vector ? paces->float_load : paces->integer_load;
}

static guint64 book_for_access(Simulation *simulation, const Operation *operation, const Node *node,
			       guint64 cycle)
{
	const Uarch *uarch = simulation->run.graph->uarch;
	float cycles = cache_cycles(&uarch->paces, operation, node);

	if (node->kind == NODE_STORE && operation->is_vector)
		cycle = book_unit(simulation, UNIT_SOURCE,
				  uarch->paces.store_source * (node->size_bytes > 32 ? 2.0F : 1.0F),
				  cycle);
	cycle = book_unit(simulation, UNIT_CACHE, cycles * (float)node->stage.repeats, cycle);
	if (node->changes_line && uarch->stores_one_line)
		cycle = book_unit(simulation, UNIT_STORE, 1, cycle);
	return book_unit(simulation, UNIT_FORWARDING, (float)node->blocking_cycles, cycle);
}

guint64 units_book(Simulation *simulation, const Operation *operation, const Node *node,
		   guint64 cycle)
{
	const Paces *paces = &simulation->run.graph->uarch->paces;

	if (node->kind != NODE_EXECUTE)
		return book_for_access(simulation, operation, node, cycle);
	if (node->has_third_source)
		cycle = book_unit(simulation, UNIT_SOURCE, paces->third_source, cycle);
	if (node->stage.count && !operation->is_vector)
		cycle = book_unit(simulation, UNIT_ALU,
				  (node->latency > 1 ? paces->slow_alu : paces->alu) *
					  (float)MAX(operation->uops, 1),
				  cycle);
	return book_unit(simulation, operation->divider, operation->divider_cycles, cycle);
}
