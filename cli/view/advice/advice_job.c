#include "cli/view/advice/advice_job.h"

#include "analyze/advice/unoptimized.h"
#include "analyze/metrics/classify.h"
#include "analyze/origin.h"
#include "cli/view/job/summary.h"
#include "cli/view/name.h"

#define LEAST_SHARE_BELOW_O2 0.2
/* Of the time of the functions seen so far, to go on looking for unoptimized ones. */
#define LEAST_UNOPTIMIZED_PART 0.1
#define LEAST_WAITING_GAIN 1.25
#define LEAST_ALLOCATION_SHARE 0.08
/* One instruction with this much of a job's time does more than run often. */
#define LEAST_SPOT_SHARE 0.08
#define LEAST_SPOT_SAMPLES 30
/* Of its block's time, over what an even spread would give it. */
#define LEAST_SPOT_EXCESS 0.5

static void add_tip(GArray *tips, Tip tip)
{
	tip.gain = tip_job_gain(&tip);
	g_array_append_val(tips, tip);
}

static void advise_on_threads(const View *view, GArray *tips)
{
	Balance balance = balance_of(view);

	if (balance.thread_count < 2)
		return;
	const ThreadRow *row = balance.busiest->row;
	double unevenness = balance.most_work_seconds / balance.mean_work_seconds;

	if (balance.is_uneven)
		add_tip(tips, (Tip){ .kind = "balance",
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
		add_tip(tips,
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

typedef struct {
	double share;
	double saved_share;
	Build hottest;
} Unoptimized;

/* The model knows a hot loop better than its blocks tell, one by one. */
static double *find_loop_gains(const View *view, const FunctionView *function)
{
	double *gains = g_new0(double, function->code->loops->len + 1);

	for (guint i = 0; view->uarch && i < function->code->loops->len; i++) {
		if (view_share(view, function->loops[i].self) < LEAST_DIAGNOSED_SHARE)
			continue;
		g_autoptr(Diagnosis) diagnosis =
			view_diagnose(view, &function->loops[i], DIAGNOSE_ADVICE);

		if (diagnosis->advice->len)
			gains[i] = g_array_index(diagnosis->advice, Advice, 0).gain;
	}
	return gains;
}

static double sum_block_savings(const View *view, const FunctionView *function)
{
	g_autofree double *loop_gains = find_loop_gains(view, function);
	const Block *last = NULL;
	double gain = 1;
	double saved_share = 0;

	for (guint i = 0; i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);
		gint index = function_find_block(function->code, charge->address);
		const Block *block =
			index == NO_INDEX ? NULL : function_block(function->code, (guint)index);

		if (!block)
			continue;
		if (block != last)
			gain = MAX(unoptimized_block_gain(function->code, block),
				   block->loop == NO_INDEX ? 1 : loop_gains[block->loop]);
		last = block;
		saved_share += view_share(view, charge->self) * (1 - 1 / gain);
	}
	return saved_share;
}

static Unoptimized find_unoptimized(const View *view)
{
	Unoptimized found = { 0 };
	double seen_share = 0;

	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);
		double share = view_share(view, function->self);

		if (share <= 0 || (share < LEAST_DIAGNOSED_SHARE &&
				   found.share <= LEAST_UNOPTIMIZED_PART * seen_share))
			break;
		if (function->module->row->kind != MODULE_FILE ||
		    !category_is_tunable(category_of(function)))
			continue;
		Build build = build_parse(function->code->producer);

		seen_share += share;
		if (!unoptimized_is(function->code, &build))
			continue;
		if (found.share <= 0)
			found.hottest = build;
		found.share += share;
		found.saved_share += sum_block_savings(view, function);
	}
	return found;
}

static void advise_on_level(const View *view, GArray *tips)
{
	Unoptimized found = find_unoptimized(view);
	double below_o2 = summary_of_build(view).below_o2;

	if (found.share >= LEAST_SHARE_BELOW_O2) {
		for (guint i = tips->len; i-- > 0;)
			if (g_str_equal(g_array_index(tips, Tip, i).kind, "optimize"))
				g_array_remove_index(tips, i);
		add_tip(tips,
			(Tip){ .kind = "optimize",
			       .basis = GAIN_GUESSED,
			       .saved_share = found.saved_share,
			       .is_for_build = true,
			       .text = g_strdup_printf(
				       "%.0f%% of the time is in code that %s without "
				       "optimization, and keeps its variables in memory. %s before "
				       "you tune it.",
				       100 * found.share,
				       found.hottest.has_options ? "was built" : "looks built",
				       unoptimized_remedy(&found.hottest)) });
	} else if (below_o2 >= LEAST_SHARE_BELOW_O2) {
		/* From -O1 or -Og the gain is mostly in inlining, which cannot be foreseen. */
		add_tip(tips,
			(Tip){ .kind = "optimize",
			       .is_for_build = true,
			       .text = g_strdup_printf(
				       "%.0f%% of the time is in code that was built with less "
				       "than -O2. Build it with -O2 or -O3 before you tune it.",
				       100 * below_o2) });
	}
}

/* Where no one loop has much of it. */
static void advise_on_allocation(const View *view, GArray *tips)
{
	double share = 0;

	for (guint i = 0; i < tips->len; i++)
		if (g_str_equal(g_array_index(tips, Tip, i).kind, "allocation") &&
		    g_array_index(tips, Tip, i).saved_share >= LEAST_SAVED_SHARE)
			return;
	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		if (!function->self.samples)
			break;
		if (category_of(function) == CATEGORY_MEMORY)
			share += view_share(view, function->self);
	}
	if (share >= LEAST_ALLOCATION_SHARE)
		add_tip(tips, (Tip){ .kind = "allocation",
				     .basis = GAIN_CEILING,
				     .saved_share = MIN(share, 0.95),
				     .text = g_strdup_printf(
					     "Allocating and freeing memory takes %.0f%% of the "
					     "time, called from many places. Keep objects for "
					     "reuse, take them from an arena, or try another "
					     "allocator, such as jemalloc or mimalloc.",
					     100 * share) });
}

/* NULL if it is not of a kind that can be slow by itself. */
static const char *describe_spot(const Instruction *instruction, const char **kind)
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
		if (instruction_operand_is_on_stack(&instruction->operands[i]))
			return NULL;
	return "It is a load, which seems to miss the cache: make that data smaller, keep what is "
	       "used together side by side, or prefetch it.";
}

static void advise_on_spot(const View *view, const BlockView *block, const Charge *charge,
			   GArray *tips)
{
	const Function *code = block->function->code;
	double share = view_share(view, charge->self);
	double excess = share - view_share(view, block->self) / block->block->instruction_count;
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(code, charge->address, &size_bytes);
	Instruction instruction;
	Tip tip = { .basis = GAIN_GUESSED, .saved_share = excess / 2 };

	if (share < LEAST_SPOT_SHARE || charge->self.samples < LEAST_SPOT_SAMPLES ||
	    excess < LEAST_SPOT_EXCESS * view_share(view, block->self) || !bytes ||
	    !instruction_decode(&instruction, charge->address, bytes, size_bytes))
		return;
	const char *change = describe_spot(&instruction, &tip.kind);

	if (!change)
		return;
	tip.line = origin_own_line(code, charge->address, &tip.file);
	g_autofree char *place =
		tip.line ? g_strdup_printf("%s:%u", origin_file_name(tip.file), tip.line)
			 : g_strdup_printf("0x%" G_GINT64_MODIFIER "x", charge->address.value);
	g_autofree char *name = name_bare(block->function->name);

	tip.text = g_strdup_printf(
		"One instruction at %s, outside the loops of %.60s, has %.0f%% of the time. %s",
		place, name, 100 * share, change);
	add_tip(tips, tip);
}

static void advise_on_spots(const View *view, GArray *tips)
{
	for (guint i = 0; i < view->blocks->len; i++) {
		const BlockView *block = g_ptr_array_index(view->blocks, i);
		const GArray *charges = block->function->charges;
		ElfRange range = { block->block->address, block->block->size_bytes };

		if (view_share(view, block->self) < LEAST_SPOT_SHARE)
			return;
		if (block->loop || !category_is_tunable(category_of(block->function)))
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
	advise_on_level(view, tips);
	advise_on_threads(view, tips);
	advise_on_allocation(view, tips);
	advise_on_spots(view, tips);
}
