/* A scalar floating-point loop that only its conditions keep from being vectorized. gcc will not
 * do the work of a side that the source skips, since that might raise an exception. */
#include "analyze/advice/access.h"
#include "analyze/advice/register_set.h"
#include "analyze/advice/widen.h"
#include "analyze/effects.h"

/* gcc's vect-max-version-for-alias-checks. */
#define MOST_OVERLAP_TESTS 10
/* Of the iterations, to be worth a warning. */
#define LEAST_BREAK_EVEN 0.1

static bool has_copy(const Function *function, const ModelPath *code, const Instruction *original)
{
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(function, original->address, &size_bytes);

	for (const Instruction *other = code->instructions;
	     other < code->instructions + code->count; other++)
		if (other->info.mnemonic == original->info.mnemonic &&
		    other->info.length == original->info.length &&
		    !memcmp(function_code(function, other->address, &size_bytes), bytes,
			    other->info.length))
			return true;
	return false;
}

/* A compiler may copy the counter's step into each side of a condition. */
static bool is_on_every_path(const LoopFacts *facts, const Instruction *instruction)
{
	for (guint i = 0; i < facts->path_count; i++)
		if (!has_copy(facts->function, &facts->paths[i]->code, instruction))
			return false;
	return true;
}

static guint address_registers(const Instruction *instruction)
{
	guint registers = 0;

	for (guint i = 0; i < instruction->info.operand_count_visible; i++)
		if (operand_touches_memory(instruction, &instruction->operands[i]))
			registers |= operand_address_registers(&instruction->operands[i]);
	return registers;
}

/* Whether a condition chooses an index or a pointer for later blocks, as an upwind scheme's does.
 * Vectors would have to gather then, which is slower than the scalar loop. */
static bool chooses_address(const LoopFacts *facts, const ModelPath *code)
{
	guint chosen = 0;
	guint set_here = 0;
	gint last_block = NO_INDEX;

	for (guint i = 0; i < 2 * code->count; i++) {
		const Instruction *instruction = &code->instructions[i % code->count];
		gint block = function_find_block(facts->function, instruction->address);
		guint writes = instruction_writes(instruction);

		if (block != last_block) {
			chosen |= set_here;
			set_here = 0;
		}
		last_block = block;
		if (chosen & address_registers(instruction))
			return true;
		chosen = chosen & instruction_reads(instruction) ? chosen | writes
								 : chosen & ~writes;
		if (writes && !is_on_every_path(facts, instruction))
			set_here |= writes;
	}
	return false;
}

/* The registers that some path reads before it writes them. */
static RegisterSet find_carried(const Uarch *uarch, const LoopFacts *facts)
{
	RegisterSet carried = 0;

	for (guint i = 0; i < facts->path_count; i++) {
		const ModelPath *code = &facts->paths[i]->code;
		RegisterSet written = 0;

		for (guint j = 0; j < code->count; j++) {
			RegisterSet reads, writes;

			register_set_find(uarch, &code->instructions[j], &reads, &writes);
			carried |= reads & ~written;
			written |= writes;
		}
	}
	return carried;
}

/* Whether one side of a condition leaves a value for later iterations, as a running minimum does.
 * No path shows that as a recurrence. */
static bool leaves_value(const Uarch *uarch, const LoopFacts *facts, const ModelPath *code,
			 RegisterSet carried)
{
	for (guint i = code->count; i-- > 0;) {
		RegisterSet reads, writes;

		register_set_find(uarch, &code->instructions[i], &reads, &writes);
		if (writes & carried && !is_on_every_path(facts, &code->instructions[i]))
			return true;
		carried &= ~writes;
	}
	return false;
}

static bool is_independent(const PathAnalysis *path)
{
	for (guint i = 0; i < path->streams->stream_count; i++)
		if (path->strides.classes[i] > STRIDE_ONE)
			return false;
	return !path->metrics.calls && path->prediction->bounds.recurrence <= 1;
}

/* The path that takes longest, or NULL if any could not run in vectors. */
static const PathAnalysis *find_longest(const Uarch *uarch, const LoopFacts *facts)
{
	const PathAnalysis *longest = facts->path;

	for (guint i = 0; i < facts->path_count; i++)
		if (!is_independent(facts->paths[i]))
			return NULL;
	RegisterSet carried = find_carried(uarch, facts);

	for (guint i = 0; i < facts->path_count; i++) {
		if (chooses_address(facts, &facts->paths[i]->code) ||
		    leaves_value(uarch, facts, &facts->paths[i]->code, carried))
			return NULL;
		if (facts->paths[i]->prediction->cycles > longest->prediction->cycles)
			longest = facts->paths[i];
	}
	return longest;
}

/* The cycles of an iteration in vectors, where each lane takes the longest path. 0 if that has no
 * vector form. */
static double price(const Case *loop, const PathAnalysis *longest, guint lanes)
{
	g_autofree InstructionScale *scales = g_new(InstructionScale, longest->code.count);
	LoopFacts facts = *loop->facts;
	Case wide = { .model = loop->model, .facts = &facts, .scales = scales, .runs_at_once = 1 };
	bool is_possible = true;

	facts.path = longest;
	body_init(&wide.body, model_uarch(loop->model), &facts);
	BODY_FOR_EACH (value, &wide.body)
		is_possible &= value->cycle <= CYCLE_COUNTER &&
			       !(value->packed_bits && value_moves(value));
	widen_scale(&wide, lanes, USUAL_VECTOR_BITS);
	double cycles = is_possible && !case_ends_on_data(&wide) ? case_cycles(&wide) : 0;

	body_deinit(&wide.body);
	return cycles;
}

/* The pairs of arrays of which the loop writes one or both. */
static guint count_overlaps(const Streams *streams)
{
	g_autofree bool *is_stored = g_new0(bool, streams->stream_count);
	guint stored = 0;
	guint only_loaded = 0;

	for (guint i = 0; i < streams->access_count; i++)
		is_stored[streams->accesses[i].stream] |= streams->accesses[i].stores;
	for (guint i = 0; i < streams->stream_count; i++) {
		stored += streams->streams[i].step_bytes && is_stored[i];
		only_loaded += streams->streams[i].step_bytes && !is_stored[i];
	}
	return stored ? stored * (stored - 1) / 2 + stored * only_loaded : 0;
}

static const char *describe_directive(const Case *loop, const PathAnalysis *longest)
{
	if (loop->build.is_fortran)
		return "";
	if (count_overlaps(longest->streams) > MOST_OVERLAP_TESTS)
		return " Without restrict that is not enough, since the loop has more arrays than "
		       "gcc will test for "
		       "overlap: if none do, also put #pragma omp simd before it and add "
		       "-fopenmp-simd.";
	return " If the loop stays scalar, also put #pragma omp simd before it and add "
	       "-fopenmp-simd.";
}

/* Every lane pays for the longest path, so the loop gains only if enough iterations take it now. */
static char *describe_break_even(const LoopFacts *facts, const PathAnalysis *longest, double cycles)
{
	double least = longest->prediction->cycles;

	for (guint i = 0; i < facts->path_count; i++)
		least = MIN(least, facts->paths[i]->prediction->cycles);
	double part = (cycles - least) / MAX(longest->prediction->cycles - least, 1);

	if (part < LEAST_BREAK_EVEN)
		return g_strdup("");
	return g_strdup_printf(" It gains nothing unless over %.0f%% of the iterations take the "
			       "costliest side.",
			       100 * MIN(part, 1));
}

void advise_mask(Case *loop)
{
	const LoopFacts *facts = loop->facts;
	const Build *build = &loop->build;
	const Value *condition = NULL;
	guint element_bytes = 0;

	if (build->compiler != COMPILER_GCC || !build->has_options || build->ignores_traps ||
	    facts->path_count < 2 || facts->main_version_factor > 1 ||
	    function_loop_level(facts->function, facts->loop) > LOOP_INNERMOST)
		return;
	BODY_FOR_EACH (value, &loop->body) {
		if (!condition && value_is_conditional_branch(value) && value->is_data)
			condition = value;
		if (!value->packed_bits)
			element_bytes = MAX(element_bytes, value->float_bytes);
	}
	if (!condition || !element_bytes || case_ends_on_data(loop))
		return;
	guint lanes = USUAL_VECTOR_BITS / 8 / element_bytes;
	const PathAnalysis *longest = case_runs_less_than(loop, 2 * lanes)
					      ? NULL
					      : find_longest(model_uarch(loop->model), facts);
	double cycles = longest ? price(loop, longest, lanes) : 0;

	if (!longest || cycles <= 0)
		return;
	/* A run that was not counted may be of any length, and such loops are mostly long. */
	double transfer =
		facts->samples ? widen_transfer_cycles(loop, longest->streams, facts->trips) : 0;
	double before = widen_overlap(case_predicted_cycles(loop), transfer);
	g_autofree char *break_even = describe_break_even(facts, longest, cycles);

	/* The time on a short path hides behind a long one's, so samples overrate the long one. */
	if (loop->gap > 0)
		before = MIN(before, facts->measured_cycles);
	/* The sides that the longest path skips add to that, and arrays may overlap. */
	loop->basis = GAIN_GUESSED;
	case_advise(loop, case_whole_gain(loop, before, widen_overlap(cycles, transfer)),
		    condition->instruction->address,
		    "The condition at %s keeps the loop scalar; vectors would do %u iterations at "
		    "once, with both sides, and select the results. Build this file with %s%s"
		    "-fno-trapping-math, unless it relies on floating-point exceptions.%s%s",
		    value_place(loop, condition).text, lanes, build->vectorizes ? "" : "-O3 ",
		    build->targets_cpu ? "" : "-march=native ", describe_directive(loop, longest),
		    break_even);
}
