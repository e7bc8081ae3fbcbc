/* A small loop that runs so few iterations that counting them is much of its work. */
#include <math.h>

#include "analyze/advice/case.h"
#include "analyze/effects.h"

/* Of a loop that a compiler would unroll whole. */
#define MOST_INSTRUCTIONS 30
/* Of trips that could be a constant. */
#define MOST_FIXED_SPREAD 0.25

/* Whether the code just before the loop puts a number, or an address a fixed way on, in one of
 * these registers. */
static bool is_preset(const Case *loop, guint registers)
{
	const Function *function = loop->facts->function;
	guint header = function_loop(function, loop->facts->loop)->header;
	g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(Instruction));

	if (header > 0)
		instruction_decode_block(function, function_block(function, header - 1), before);
	for (guint i = before->len; i-- > 0;) {
		const Instruction *setter = &g_array_index(before, Instruction, i);
		const ZydisDecodedOperand *source = &setter->operands[1];
		ZydisMnemonic mnemonic = setter->info.mnemonic;

		if (!(instruction_writes(setter) & registers))
			continue;
		if (mnemonic == ZYDIS_MNEMONIC_MOV &&
		    source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    source->imm.value.u == (guint64)round(loop->facts->trips))
			return true;
		if (mnemonic == ZYDIS_MNEMONIC_LEA && !source->mem.index &&
		    (double)source->mem.disp.value >= loop->facts->trips)
			return true;
		registers &= ~instruction_writes(setter);
	}
	return false;
}

static bool has_constant_end(const Case *loop)
{
	double trips = loop->facts->trips;
	const Value *branch = &loop->body.values[loop->body.count - 1];

	if (trips <= 0 || fabs(trips - round(trips)) > 0.01 || !branch->input_count)
		return false;
	const Instruction *test = loop->body.values[branch->inputs[0].producer].instruction;

	return (test->info.mnemonic == ZYDIS_MNEMONIC_CMP &&
		test->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) ||
	       is_preset(loop, instruction_reads(test));
}

static void advise(Case *loop, double gain)
{
	const Build *build = &loop->build;
	const Value *first = loop->body.values;
	/* Below -O3, gcc unrolls a loop whole only if the code shrinks by it. */
	bool needs_level = build->compiler == COMPILER_GCC && build->has_options &&
			   !g_str_equal(build->level, "-O3") &&
			   !g_str_equal(build->level, "-Ofast");
	const char *directive = build->is_fortran ? "!GCC$ unroll" : "#pragma GCC unroll";
	bool is_constant = needs_level && has_constant_end(loop);
	g_autofree char *change =
		is_constant ? g_strdup_printf(
				      "That number seems to be a constant, but gcc keeps such a "
				      "loop at %s. Build with -O3, or put %s %d before it.",
				      build->level, directive, FEW_TRIPS)
			    : g_strdup_printf(
				      "If that number is fixed, make it a constant, so that the "
				      "compiler unrolls the loop%s; or else put a longer loop "
				      "innermost.",
				      needs_level ? ", as gcc does with -O3" : "");
	Advice *advice =
		case_advise(loop, gain, first->instruction->address, "The loop at %s %s. %s",
			    case_loop_place(loop).text, case_few_trips(loop).text, change);

	if (advice)
		advice->is_for_build = is_constant;
}

void advise_unroll(Case *loop)
{
	const LoopFacts *facts = loop->facts;

	if (!case_runs_less_than(loop, FEW_TRIPS) || (facts->trips > 0 && facts->trips < 2) ||
	    !case_is_nested(loop) || loop->body.count > MOST_INSTRUCTIONS ||
	    facts->has_other_paths || facts->main_version_factor > 1 || facts->is_generated ||
	    case_ends_on_data(loop))
		return;
	/* Short runs overlap, so what one of them carries is no limit, before or after. */
	BODY_FOR_EACH (value, &loop->body)
		case_scale(loop, value)->latency = 0;
	double before =
		loop->limit == LIMIT_SHORT_TRIPS ? facts->measured_cycles : case_cycles(loop);

	BODY_FOR_EACH (value, &loop->body)
		if (value->cycle == CYCLE_COUNTER || value->op == OP_BRANCH)
			case_drop(loop, value);
	Bounds after = model_bounds(loop->model, &facts->path->code, loop->scales);

	if (after.overall <= 0 || after.uops <= 0)
		return;
	/* So short a run shares the core's units with the code around it, and its own busiest
	 * unit says little. What it adds to that code is its micro-operations. */
	double gain = before / after.overall;

	if (facts->trips > 0 && facts->trips_spread < MOST_FIXED_SPREAD &&
	    after.divide < after.overall)
		gain = MAX(gain, loop->bounds->uops / after.uops);
	loop->basis = GAIN_GUESSED;
	advise(loop, gain);
}
