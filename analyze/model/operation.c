#include "analyze/model/operation.h"

void operation_demand(const Operation *operation, double scale, PortDemand *demand)
{
	const Stage *stages[] = { &operation->load, &operation->execute, &operation->store };

	for (guint i = 0; i < G_N_ELEMENTS(stages); i++)
		if (stages[i]->count)
			ports_demand(demand, stages[i]->uses, stages[i]->count,
				     scale * stages[i]->repeats);
}

/* The greatest load that the uops confined to one of their own sets put on it. One instruction's
 * sets nest or lie apart, so this is the optimal spread at a fraction of its cost. */
static double port_throughput(const PortDemand *demand)
{
	double cycles = 0;

	for (guint i = 0; i < demand->count; i++) {
		double uops = 0;

		for (guint j = 0; j < demand->count; j++)
			if (!(demand->ports[j] & ~demand->ports[i]))
				uops += demand->uops[j];
		cycles = MAX(cycles, uops / __builtin_popcount(demand->ports[i]));
	}
	return cycles;
}

InstructionCost operation_cost(const Uarch *uarch, const Operation *operation)
{
	PortDemand demand;
	InstructionCost cost = {
		.origin = operation->origin,
		.uops = operation->uops,
		.latency = operation->load_latency + operation->first_input_delay +
			   operation->latency + !!operation->store.repeats,
		.divider_cycles = operation->divider_cycles,
		.loads = operation->load.repeats,
		.stores = operation->store.repeats,
	};

	demand.count = 0;
	operation_demand(operation, 1, &demand);
	for (guint i = 0; i < demand.count; i++) {
		float share = (float)(demand.uops[i] / __builtin_popcount(demand.ports[i]));

		for (guint32 left = demand.ports[i]; left; left &= left - 1)
			cost.port_uops[__builtin_ctz(left)] += share;
	}

	double front_end = (double)MAX(operation->uops, 1) / uarch_issue_width(uarch);

	cost.is_eliminated = !demand.count;
	cost.reciprocal_throughput =
		MAX((float)MAX(port_throughput(&demand), front_end), operation->divider_cycles);
	return cost;
}
