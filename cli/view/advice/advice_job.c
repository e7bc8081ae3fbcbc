#include "cli/view/advice/advice_job.h"

#include "analyze/advice/body.h"
#include "analyze/effects.h"
#include "analyze/metrics/classify.h"
#include "analyze/origin.h"
#include "cli/view/advice/advice_build.h"
#include "cli/view/advice/advice_paging.h"
#include "cli/view/advice/advice_reloads.h"
#include "cli/view/advice/allocator.h"
#include "cli/view/advice/runtime.h"
#include "cli/view/job/summary.h"
#include "cli/view/name.h"

#define LEAST_WAITING_GAIN 1.25
#define LEAST_ALLOCATION_SHARE 0.08
/* One instruction with this much of a job's time does more than run often. */
#define LEAST_SPOT_SHARE 0.08
#define LEAST_SPOT_SAMPLES 30
/* Of its block's time, over what an even spread would give it. */
#define LEAST_SPOT_EXCESS 0.5

static void advise_on_threads(const View *view, GArray *tips)
{
	Balance balance = balance_of(view);

	if (balance.thread_count < 2)
		return;
	const ThreadRow *row = balance.busiest->row;
	double unevenness = balance.most_work_seconds / balance.mean_work_seconds;

	if (balance.is_uneven)
		tips_add_for_job(
			tips, (Tip){ .kind = "balance",
				     .basis = GAIN_CEILING,
				     .saved_share = 1 - 1 / unevenness,
				     .text = g_strdup_printf(
					     "%s %u has %.1f times the mean work of the %u "
					     "threads. If the others wait for it, share the work "
					     "out more evenly: use smaller pieces or a dynamic "
					     "schedule, and make its serial parts parallel.",
					     row->rank_number ? "A thread of rank" : "Thread",
					     row->rank_number ? row->rank_number - 1 : row->tid,
					     unevenness, balance.thread_count) });
	if (balance.perfect_runtime_gain >= LEAST_WAITING_GAIN)
		tips_add_for_job(
			tips,
			(Tip){ .kind = "waiting",
			       .basis = GAIN_CEILING,
			       .saved_share = 1 - 1 / balance.perfect_runtime_gain,
			       .text = g_strdup_printf(
				       "Even the thread with the most work spends about %.0f%% of "
				       "its time waiting for others. Check that each thread has a "
				       "CPU to itself; if so, do more work between barriers, locks "
				       "or messages, or use fewer threads.",
				       100 * (1 - 1 / balance.perfect_runtime_gain)) });
}

/* Where the advice on loops covers less than half of it. */
static void advise_on_allocation(const View *view, GArray *tips)
{
	double share = 0;
	double covered = 0;

	for (guint i = 0; i < tips->len; i++)
		if (g_str_equal(g_array_index(tips, Tip, i).kind, "allocation") &&
		    g_array_index(tips, Tip, i).saved_share >= LEAST_SAVED_SHARE)
			covered += g_array_index(tips, Tip, i).saved_share;
	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		if (!function->self.samples)
			break;
		if (category_of(function) == CATEGORY_MEMORY)
			share += view_share(view, function->self);
	}
	if (share >= LEAST_ALLOCATION_SHARE && covered < share / 2)
		tips_add_for_job(tips,
				 (Tip){ .kind = "allocation",
					.basis = advice_basis_of_reuse(view),
					.saved_share = MIN(share, 0.95),
					.text = g_strdup_printf(
						"Allocating and freeing memory takes %.0f%% of the "
						"time, called from many places. Keep objects for "
						"reuse, or take them from an arena%s.",
						100 * share,
						allocator_of(view)->is_default
							? "; or try another allocator, such as "
							  "jemalloc or mimalloc"
							: "") });
}

/* NULL if it is not of a kind that can be slow by itself. */
static const char *describe_spot(const Function *code, const Instruction *instruction,
				 const char **kind)
{
	InstructionClass class = instruction_classify(instruction);

	*kind = "atomic";
	if (instruction_is_atomic(instruction))
		return "It is an atomic update: let each thread work on a copy of its own.";
	*kind = "indirect";
	if (!class.bytes_loaded || class.work == WORK_CONTROL || class.work == WORK_DIV_SQRT ||
	    (instruction->info.attributes & ZYDIS_ATTRIB_HAS_REP))
		return NULL;
	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (function_has_slot_at(code, &instruction->operands[i]))
			return NULL;
	return "It is a load, which seems to miss the cache: make that data smaller, keep what is "
	       "used together side by side, or prefetch it.";
}

/* The instructions that run about as often as a block's do, and their time. */
static guint find_peers(const BlockView *block, Tally *time)
{
	const Function *code = block->function->code;
	guint count = 0;

	*time = block->loop ? block->loop->self : block->self;
	for (guint i = 0; block->loop && i < code->blocks->len; i++)
		if (function_view_loop_of(block->function, function_block(code, i)) == block->loop)
			count += function_block(code, i)->instruction_count;
	return block->loop ? count : block->block->instruction_count;
}

static void advise_on_spot(const View *view, const BlockView *block, const Charge *charge,
			   GArray *tips)
{
	const Function *code = block->function->code;
	double share = view_share(view, charge->self);
	Tally peers;
	Instruction instruction;

	if (share < LEAST_SPOT_SHARE || charge->self.samples < LEAST_SPOT_SAMPLES)
		return;
	guint peer_count = find_peers(block, &peers);
	double excess = share - view_share(view, peers) / peer_count;
	Tip tip = { .basis = GAIN_GUESSED, .saved_share = excess / 2, .loop = block->loop };

	if (excess < LEAST_SPOT_EXCESS * view_share(view, peers) ||
	    !instruction_decode_at(&instruction, code, charge->address))
		return;
	const char *change = describe_spot(code, &instruction, &tip.kind);

	if (!change)
		return;
	tip.line = origin_own_line(code, charge->address, &tip.file);
	g_autofree char *place =
		tip.line ? g_strdup_printf("%s:%u", origin_file_name(tip.file), tip.line)
			 : g_strdup_printf("0x%" G_GINT64_MODIFIER "x", charge->address.value);
	g_autofree char *name = name_bare(block->function->name);

	tip.text = g_strdup_printf("One instruction at %s, %s %.60s, has %.0f%% of the time. %s",
				   place, tip.loop ? "in" : "outside the loops of", name,
				   100 * share, change);
	tip.gain = 1 / (1 - tip.saved_share / (tip.loop ? view_share(view, tip.loop->self) : 1));
	g_array_append_val(tips, tip);
}

void advise_on_spots(const View *view, const LoopView *loop, GArray *tips)
{
	for (guint i = 0; view_is_timed(view) && i < view->blocks->len; i++) {
		const BlockView *block = g_ptr_array_index(view->blocks, i);
		const GArray *charges = block->function->charges;
		ElfRange range = { block->block->address, block->block->size_bytes };

		if (view_share(view, block->self) < LEAST_SPOT_SHARE)
			return;
		if (block->loop != loop || !category_is_tunable(category_of(block->function)) ||
		    runtime_holds(view, block->function))
			continue;
		for (guint j = 0; j < charges->len; j++)
			if (elf_range_contains(range, g_array_index(charges, Charge, j).address))
				advise_on_spot(view, block, &g_array_index(charges, Charge, j),
					       tips);
	}
}

void advise_on_job(const View *view, GArray *tips)
{
	if (!view_is_timed(view))
		return;
	advise_on_build(view, tips);
	advise_on_threads(view, tips);
	advise_on_allocation(view, tips);
	advise_on_spots(view, NULL, tips);
	advise_on_reloads(view, tips);
}
