/* What limits a loop, in a few sentences that follow "Loop N". */
#include "analyze/advice/access.h"
#include "analyze/advice/bound.h"
#include "analyze/advice/limit.h"
#include "analyze/advice/spots.h"

static double percent(double share)
{
	return 100 * MIN(share, 1);
}

static void describe_inner_loops(const Case *loop, GString *text)
{
	if (loop->facts->own_share >= 0.5)
		g_string_append_printf(text,
				       "holds other loops, but %.0f%% of the nest's time is in its "
				       "own code, outside them.",
				       percent(loop->facts->own_share));
	else
		g_string_append(text, "holds other loops; its own time goes on starting them, and "
				      "on the code between them.");
	if (loop->facts->callee_share >= 0.5)
		g_string_append_printf(text, " Its callees have %.0f%% of its total time.",
				       percent(loop->facts->callee_share));
}

static void describe_memory(const Case *loop, GString *text)
{
	static const char *const manners[] = {
		[PATTERN_DENSE] = "streams through an array",
		[PATTERN_GAPPED] = "skips through an array",
		[PATTERN_STRIDED] = "touches a new cache line each time",
		[PATTERN_VARIABLE] = "moves by a stride that is set at run time",
		[PATTERN_INDIRECT] = "goes to a computed or looked-up address",
		[PATTERN_CHASE] = "needs the last one's result for its address",
	};
	const Value *culprit = loop->culprit;

	g_string_append_printf(
		text, "%s on memory: the %s at %s %s, and such accesses have %.0f%% of its time.",
		loop->gap > 0 ? "waits" : "seems to wait",
		culprit->access->loads ? "load" : "store", value_place(loop, culprit).text,
		manners[access_pattern(&loop->body, culprit)], percent(loop->waiting_share));
}

/* It need not be on the hottest path, which is the one with the most time of the loop's own. */
static bool find_costliest_call(const LoopFacts *facts, Instruction *call)
{
	const Block *block = facts->costliest_call.value
				     ? function_block_at(facts->function, facts->costliest_call)
				     : NULL;
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	if (block)
		instruction_decode_block(facts->function, block, instructions);
	for (guint i = 0; i < instructions->len; i++) {
		*call = g_array_index(instructions, Instruction, i);
		if (elf_range_contains((ElfRange){ call->address, call->info.length },
				       facts->costliest_call))
			return call->info.meta.category == ZYDIS_CATEGORY_CALL;
	}
	return false;
}

static char *name_callee(const LoopFacts *facts, const Instruction *call)
{
	const char *name = function_find_callee(facts->function, call->address);

	if (!name)
		return g_strdup(call->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
					? "a function"
					: "a function through a pointer");
	g_autofree char *target = g_strndup(name, strcspn(name, "@"));

	return facts->shorten_name ? facts->shorten_name(target) : g_steal_pointer(&target);
}

static void describe_calls(const Case *loop, GString *text)
{
	Instruction costliest;
	bool is_costliest = find_costliest_call(loop->facts, &costliest);
	const Instruction *call = is_costliest ? &costliest : NULL;
	bool is_on_path = false;
	guint count = 0;

	BODY_FOR_EACH (value, &loop->body) {
		if (value->op != OP_CALL)
			continue;
		count++;
		call = call ? call : value->instruction;
		is_on_path |= value->instruction->address.value == call->address.value;
	}
	if (!call)
		return;
	g_autofree char *callee = name_callee(loop->facts, call);

	if (!is_on_path)
		g_string_append(text, "makes calls on several paths, the costliest to ");
	else if (count > 1)
		g_string_append_printf(text, "makes %u calls in an iteration, the %s to ", count,
				       is_costliest ? "costliest" : "first");
	else
		g_string_append(text, "calls ");
	g_string_append_printf(text, "%s at %s", callee, case_place(loop, call->address).text);
	if (loop->facts->callee_share >= 0.01)
		g_string_append_printf(text, ", and its callees have %.0f%% of its total time.",
				       percent(loop->facts->callee_share));
	else
		g_string_append(text, "; the model leaves out the time in callees.");
}

static void describe_unexplained(const Case *loop, GString *text)
{
	g_autoptr(GString) spots = g_string_new(NULL);

	g_string_append(text, "is much slower than its instructions explain");
	if (loop->spots[SPOT_BRANCH].share >= LEAST_SPOT_SHARE && spots_describe(loop, spots))
		g_string_append_printf(text, ", for no one reason: of its time, %s.", spots->str);
	else
		g_string_append_printf(text,
				       ", and its samples do not show why: suspect cache misses, "
				       "%s%soverlapping arrays or a shared core.",
				       loop->facts->has_other_paths ? "mispredicted branches, "
								    : "",
				       loop->facts->path->metrics.flop ? "denormal numbers, " : "");
}

static void describe_limit(const Case *loop, GString *text)
{
	switch (loop->limit) {
	case LIMIT_RECURRENCE:
	case LIMIT_DIVIDER:
	case LIMIT_PORTS:
	case LIMIT_FRONT_END:
		bound_describe(loop, text);
		break;
	case LIMIT_MEMORY:
		describe_memory(loop, text);
		break;
	case LIMIT_BRANCHES:
		g_string_append_printf(text,
				       "%s branches: %.0f%% of its time is just after those that "
				       "depend on data, most of all the one at %s.",
				       loop->gap > 0 ? "mispredicts" : "seems to mispredict",
				       percent(loop->spots[SPOT_BRANCH].share),
				       case_place(loop, loop->spots[SPOT_BRANCH].hottest).text);
		break;
	case LIMIT_ATOMICS:
		g_string_append_printf(text,
				       "waits for atomic updates: they have %.0f%% of its time, "
				       "most of all the one at %s.",
				       percent(loop->waiting_share),
				       value_place(loop, loop->culprit).text);
		break;
	case LIMIT_CALLS:
		describe_calls(loop, text);
		break;
	case LIMIT_INNER_LOOPS:
		describe_inner_loops(loop, text);
		break;
	case LIMIT_SHORT_TRIPS:
		if (loop->body.repeats)
			g_string_append_printf(
				text, "%s, so starting and ending it cost more than its work.",
				case_few_trips(loop).text);
		else
			g_string_append(text, "seldom gets past its first iteration, so no bound "
					      "of a loop holds.");
		break;
	case LIMIT_OVERLAP:
		bound_describe_overlap(loop, text);
		break;
	case LIMIT_MANY_PATHS:
		g_string_append_printf(text,
				       "takes many different paths; the hottest has %.0f%% of its "
				       "time, so no one limit holds.",
				       percent(loop->body.share));
		break;
	case LIMIT_UNEXPLAINED:
		describe_unexplained(loop, text);
		break;
	case LIMIT_MODEL_WRONG:
		g_string_append(text, "runs faster than the model's bound, so the model is wrong "
				      "here and no advice rests on it.");
		break;
	case LIMIT_UNKNOWN:
		break;
	}
}

/* A check of bounds may end it too, but never does. */
static bool chooses_its_end(const Case *loop)
{
	BODY_FOR_EACH (value, &loop->body)
		if (value_is_conditional_branch(value) && value->is_data &&
		    case_can_leave(loop, value) &&
		    !function_block_is_check(loop->facts->function, case_block_of(loop, value)))
			return true;
	return false;
}

/* All that is known of the pace of a loop that was not counted. */
static void describe_model(const Case *loop, GString *text)
{
	bool is_whole = loop->limit <= LIMIT_FRONT_END;

	/* A callee or an inner loop may cut a chain, or be part of it. */
	if ((loop->body.has_call && loop->facts->callee_share >= LEAST_SPOT_SHARE) ||
	    ((loop->body.has_call || loop->limit == LIMIT_INNER_LOOPS) &&
	     loop->core_limit == LIMIT_RECURRENCE))
		return;
	if (!is_whole && loop->limit != LIMIT_MANY_PATHS && loop->facts->samples >= LEAST_SAMPLES &&
	    loop->body.share < LEAST_PATH_SHARE) {
		g_string_append(text,
				" Its own code takes many different paths, so no one limit holds.");
		return;
	}
	if (!is_whole) {
		g_string_append(text,
				loop->limit == LIMIT_MANY_PATHS ? " That path " : " Its own code ");
		bound_describe(loop, text);
	}
	g_string_append_printf(
		text, " The model gives %s%.1f cycles an iteration%s, with the data in L1.",
		is_whole ? "" : "it ", loop->facts->path->prediction->cycles,
		is_whole && loop->facts->has_other_paths ? " on one path" : "");
	if (is_whole && case_runs_less_than(loop, FEW_TRIPS))
		g_string_append_printf(
			text, " It %s, %s.", case_few_trips(loop).text,
			chooses_its_end(loop)
				? "and ends on its data, so a mispredicted exit may cost more than "
				  "its work"
				: "so its runs may overlap, and starting them counts too");
}

static void describe_overlapped_pace(const Case *loop, GString *text)
{
	if (loop->gap > 0)
		g_string_append_printf(text, " An iteration takes %.1f cycles; the model gives",
				       loop->facts->measured_cycles);
	else
		g_string_append(text, " For the cycles of an iteration, the model gives");
	g_string_append_printf(text, " %.1f with %s, and %.1f without, with the data in L1.",
			       case_overlapped_cycles(loop),
			       loop->limit == LIMIT_OVERLAP ? "that overlap"
							    : "the overlap of its short runs",
			       case_predicted_cycles(loop));
}

static void describe_samples(const Case *loop, GString *text)
{
	g_autoptr(GString) spots = g_string_new(NULL);

	if (spots_describe(loop, spots))
		g_string_append_printf(
			text, " Of its own time, %s%s.", spots->str,
			loop->is_in_doubt && loop->body.repeats
				? "; cache misses there would add to the model's cycles"
				: "");
}

/* The model's limit must not come first where the samples are on accesses that often miss. */
static bool is_likely_to_miss(const Case *loop)
{
	double share = 0;

	if (!loop->is_in_doubt || loop->limit > LIMIT_FRONT_END)
		return false;
	for (Pattern pattern = PATTERN_STRIDED; pattern <= PATTERN_CHASE; pattern++)
		share += access_share(&loop->body, pattern);
	return share >= LEAST_SHARE_IN_DOUBT;
}

char *limit_describe(const Case *loop)
{
	GString *text = g_string_new(NULL);
	double predicted = case_predicted_cycles(loop);
	/* The other limits rest on the samples, and say so themselves. */
	bool is_modelled = loop->limit <= LIMIT_FRONT_END || loop->limit == LIMIT_CALLS ||
			   loop->limit == LIMIT_INNER_LOOPS || loop->limit == LIMIT_MANY_PATHS ||
			   loop->limit == LIMIT_OVERLAP;
	bool falls_short = loop->limit <= LIMIT_FRONT_END && loop->gap * LEAST_EXPLAINED > 1;

	if (falls_short)
		g_string_append_printf(text,
				       "takes %.1f cycles an iteration, and the model explains "
				       "only %.1f; cache misses, mispredicted branches or a shared "
				       "core may cost the rest. Without them, it ",
				       loop->facts->measured_cycles, predicted);
	else if (is_likely_to_miss(loop))
		g_string_append(
			text, "may wait on memory, but has no count that could tell. If not, it ");
	describe_limit(loop, text);
	if (loop->runs_at_once > 1 && !falls_short &&
	    (loop->limit == LIMIT_OVERLAP || loop->limit == LIMIT_RECURRENCE))
		describe_overlapped_pace(loop, text);
	else if (loop->gap > 0 && !falls_short)
		g_string_append_printf(text,
				       " An iteration takes %.1f cycles; the model gives %.1f with "
				       "the data in L1.",
				       loop->facts->measured_cycles, predicted);
	else if (loop->gap <= 0 && is_modelled && case_does_own_work(loop))
		describe_model(loop, text);
	else if (loop->gap <= 0 && !is_modelled && loop->least_gap >= NARROW_GAP)
		g_string_append_printf(text,
				       " By a rough count, an iteration takes at least %.1f "
				       "cycles; the model gives %.1f with the data in L1.",
				       loop->facts->least_cycles, predicted);
	if (falls_short || (loop->limit == LIMIT_SHORT_TRIPS && !loop->body.repeats) ||
	    (loop->gap <= 0 && is_modelled &&
	     (loop->limit <= LIMIT_FRONT_END || loop->facts->callee_share < 0.5)))
		describe_samples(loop, text);
	return g_string_free(text, FALSE);
}
