/* The core's in-order part: fetch, and dispatch into the schedulers and the reorder buffer. */
#include "analyze/model/simulation/state.h"

static void next_admit_cycle(Simulation *simulation)
{
	Run *run = &simulation->run;

	run->admitted -= cycle_at(simulation, ++run->admit_cycle)->leaving[SCHEDULER_VECTOR];
}

guint64 dispatch_admit_vector_uop(Simulation *simulation)
{
	Run *run = &simulation->run;

	while (run->admitted >= run->graph->uarch->vector_scheduler_size)
		next_admit_cycle(simulation);
	return run->admit_cycle;
}

guint dispatch_next_cycle(Simulation *simulation)
{
	Run *run = &simulation->run;
	guint unused = run->issue_width - run->dispatch.used;

	*cycle_at(simulation, run->dispatch.cycle) = (Cycle){ 0 };
	run->dispatch = (Slots){ run->dispatch.cycle + 1, 0 };
	run->vector_slots = 0;

	if (run->admit_cycle < run->dispatch.cycle)
		next_admit_cycle(simulation);

	const Cycle *now = cycle_at(simulation, run->dispatch.cycle);

	for (guint32 left = now->busy_ports & run->early_ports; left; left &= left - 1)
		run->pending[__builtin_ctz(left)]--;
	for (guint i = 0; i < SCHEDULER_COUNT; i++)
		run->waiting[i] -= now->leaving[i];
	return unused;
}

guint dispatch_scheduler_size(const Uarch *uarch, guint scheduler)
{
	return scheduler == SCHEDULER_VECTOR
		       ? uarch->vector_scheduler_size + uarch->vector_queue_size
		       : uarch->scheduler_size;
}

static void dispatch_uop(Simulation *simulation, guint scheduler)
{
	Run *run = &simulation->run;
	const Uarch *uarch = run->graph->uarch;
	guint64 fetched = uarch->fetch_width ? take_slot(&run->fetch, uarch->fetch_width, 0)
					     : run->fetch.cycle;
	guint size = dispatch_scheduler_size(uarch, scheduler);

	while (run->dispatch.used == run->issue_width || run->dispatch.cycle < fetched)
		dispatch_next_cycle(simulation);
	while (run->waiting[scheduler] >= size) {
		guint unused = dispatch_next_cycle(simulation);

		run->stall_slots += unused;
		run->scheduler_full_slots += unused;
	}
	if (run->dispatched_uops >= uarch->reorder_buffer_size) {
		guint64 oldest = run->dispatched_uops - uarch->reorder_buffer_size;

		while (run->dispatch.cycle < simulation->retired[oldest % RETIRE_HISTORY])
			run->stall_slots += dispatch_next_cycle(simulation);
	}
	run->dispatch.used++;
	/* An instruction of more uops than the buffer holds must not wait for itself. */
	simulation->retired[run->dispatched_uops++ % RETIRE_HISTORY] = 0;
}

/* Fetch goes on from the target in the next cycle, or in this one on a core that can. */
static void take_branch(Run *run)
{
	if (++run->taken_branches < run->graph->uarch->taken_branches_per_cycle)
		return;
	run->taken_branches = 0;
	run->fetch = (Slots){ MAX(run->fetch.cycle + 1, run->next_line_cycle), 0 };
	run->next_line_cycle = run->fetch.cycle;
}

/* Whether it must leave the rest of this cycle's slots unused. */
static bool skips_slots(const Run *run, const Operation *operation)
{
	const Uarch *uarch = run->graph->uarch;
	guint slots = run->issue_width - (operation->load.repeats || operation->store.repeats);

	if (!run->dispatch.used)
		return false;
	if (operation->is_vector && uarch->vector_issue_width &&
	    run->vector_slots == uarch->vector_issue_width)
		return true;
	return uarch->has_narrow_last_slot && run->dispatch.used + operation->uops > slots;
}

void dispatch_step(Simulation *simulation, const Step *step, guint scheduler)
{
	Run *run = &simulation->run;
	const Uarch *uarch = run->graph->uarch;
	/* AMD's microcode shares no cycle of dispatch with other instructions. */
	bool is_microcode = uarch->vendor == VENDOR_AMD && step->operation.uops > 2;

	if (uarch->fetch == FETCH_ONE_LINE)
		run->next_line_cycle += step->fetch_cycles;
	else if (step->fetch_cycles)
		run->fetch = (Slots){ run->fetch.cycle + step->fetch_cycles, 0 };
	if ((is_microcode && run->dispatch.used) || skips_slots(run, &step->operation))
		dispatch_next_cycle(simulation);
	for (guint uop = 0; uop < step->operation.uops; uop++)
		dispatch_uop(simulation, scheduler);
	run->vector_slots += step->operation.is_vector;
	if (is_microcode)
		run->dispatch.used = run->issue_width;
	if (step->is_taken_branch && uarch->fetch != FETCH_ENTRIES)
		take_branch(run);
}

void dispatch_hold_scheduler(Simulation *simulation, guint scheduler, guint64 until)
{
	if (until <= simulation->run.dispatch.cycle)
		return;
	book(simulation, until)->leaving[scheduler]++;
	simulation->run.waiting[scheduler]++;
	simulation->run.admitted +=
		scheduler == SCHEDULER_VECTOR && until > simulation->run.admit_cycle;
}
