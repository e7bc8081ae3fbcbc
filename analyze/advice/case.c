#include "analyze/advice/case.h"

#include <math.h>

#include "analyze/advice/access.h"
#include "analyze/advice/overlap.h"
#include "analyze/origin.h"
#include "analyze/placement.h"

static const Location *find_location(const Case *loop, ElfVaddr address)
{
	const Function *function = loop->facts->function;
	const Location *statement =
		function_location(function, function_loop(function, loop->facts->loop)->statement);
	const Location *innermost = placement_find(function, address);

	for (const Location *frame = innermost; statement && frame;
	     frame = function_location(function, frame->caller))
		if (frame->file == statement->file && frame->line)
			return frame;
	if (!innermost || !innermost->line || innermost->file == NO_INDEX)
		innermost = statement;
	return innermost && innermost->line && innermost->file != NO_INDEX ? innermost : NULL;
}

static void append_line(Place *place, const Function *function, const char *lead,
			const Location *location)
{
	gsize length = strlen(place->text);

	g_snprintf(place->text + length, sizeof(place->text) - length, "%s%.80s:%u", lead,
		   origin_file_name(function_string(function, location->file)), location->line);
}

/* The user's own line that leads to a location, or else that location. */
static const Location *find_own(const Function *function, const Location *location)
{
	const Location *own = origin_own_location(function, location);

	return own && own->line && !origin_is_system(function_string(function, own->file))
		       ? own
		       : location;
}

static Place place_of(const Function *function, const Location *location, ElfVaddr address)
{
	const Location *own = find_own(function, location);
	Place place = { "" };

	if (!location) {
		g_snprintf(place.text, sizeof(place.text), "0x%" G_GINT64_MODIFIER "x",
			   address.value);
		return place;
	}
	append_line(&place, function, "", own);
	if (own != location)
		append_line(&place, function, " > ", location);
	return place;
}

Place case_place(const Case *loop, ElfVaddr address)
{
	return place_of(loop->facts->function, find_location(loop, address), address);
}

Place case_loop_place(const Case *loop)
{
	const Function *function = loop->facts->function;
	const Location *statement =
		function_location(function, function_loop(function, loop->facts->loop)->statement);

	return statement && statement->line && statement->file != NO_INDEX
		       ? place_of(function, statement, (ElfVaddr){ 0 })
		       : value_place(loop, loop->body.values);
}

Place case_few_trips(const Case *loop)
{
	Place phrase = { "seems to run only a few iterations at a time" };

	if (loop->facts->trips > 0)
		g_snprintf(phrase.text, sizeof(phrase.text), "runs only %.*g iterations at a time",
			   loop->facts->trips < 99 ? 2 : 4,
			   loop->facts->trips < 99 ? loop->facts->trips
						   : round(loop->facts->trips));
	return phrase;
}

bool case_is_in_header(const Case *loop, const char *name)
{
	const Function *function = loop->facts->function;
	const Location *statement =
		function_location(function, function_loop(function, loop->facts->loop)->statement);
	const char *file = statement ? function_string(function, statement->file) : NULL;

	return file && origin_is_system(file) && g_str_equal(origin_file_name(file), name);
}

void case_reset(Case *loop)
{
	loop->basis = GAIN_MODELLED;
	for (guint i = 0; i < loop->body.count; i++)
		loop->scales[i] = (InstructionScale){ 1, 1 };
}

static bool is_still_used(Case *loop, guint producer)
{
	BODY_FOR_EACH (user, &loop->body)
		for (guint i = 0; i < user->input_count; i++)
			if (user->inputs[i].producer == producer &&
			    case_scale(loop, user)->work > 0)
				return true;
	return false;
}

void case_drop(Case *loop, const Value *value)
{
	*case_scale(loop, value) = (InstructionScale){ 0, 0 };
	for (guint i = 0; i < value->input_count; i++) {
		const Value *producer = &loop->body.values[value->inputs[i].producer];

		if (producer < value && producer->op != OP_CALL &&
		    !(producer->access && producer->access->stores) &&
		    case_scale(loop, producer)->work > 0 &&
		    (producer->user_count == 1 || !is_still_used(loop, value->inputs[i].producer)))
			case_drop(loop, producer);
	}
}

double case_cycles(const Case *loop)
{
	Bounds bounds = model_bounds(loop->model, &loop->facts->path->code, loop->scales);

	return overlap_bound(&bounds, loop->runs_at_once);
}

static double gain_of_part(const Case *loop, double share, double before, double after)
{
	/* The cycles that the model does not explain are taken to stay, as far as they are more
	 * than noise. Even a tenth that stayed would halve a gain of 10. */
	double gap =
		loop->gap > 0 ? loop->facts->measured_cycles / case_overlapped_cycles(loop) : 0;
	double explained = gap > NARROW_GAP ? NARROW_GAP / gap : 1;

	return after > 0 ? gain_of_whole(share * explained, before / after) : 1;
}

double case_gain_between(const Case *loop, double before, double after)
{
	return gain_of_part(loop, loop->body.share, before, after);
}

double case_whole_gain(const Case *loop, double before, double after)
{
	return gain_of_part(loop, 1, before, after);
}

double case_gain(const Case *loop)
{
	return case_gain_between(loop, overlap_bound(loop->bounds, loop->runs_at_once),
				 case_cycles(loop));
}

double case_predicted_cycles(const Case *loop)
{
	return loop->facts->mean_cycles > 0 ? loop->facts->mean_cycles
					    : loop->facts->path->prediction->cycles;
}

double case_overlapped_cycles(const Case *loop)
{
	double cycles = case_predicted_cycles(loop);

	return loop->runs_at_once > 1 ? cycles * overlap_bound(loop->bounds, loop->runs_at_once) /
						loop->bounds->overall
				      : cycles;
}

double case_waiting_gain(Case *loop)
{
	/* Samples cannot tell waiting from the work that goes on meanwhile, so some time stays. */
	const double most_share = 0.75;
	const LoopFacts *facts = loop->facts;

	if (loop->limit == LIMIT_MEMORY && loop->gap > 0) {
		/* A ceiling takes the count at its worst, and the changed loop at its bound. */
		loop->basis = GAIN_CEILING;
		return loop->gap * (1 + facts->measured_error) * facts->path->prediction->cycles /
		       case_cycles(loop);
	}
	double share =
		loop->limit == LIMIT_MEMORY
			? loop->waiting_share
			: access_share(&loop->body, access_pattern(&loop->body, loop->culprit));

	loop->basis = GAIN_GUESSED;
	return 1 / (1 - most_share * share);
}

static bool is_lookup(const Body *body, const Value *value)
{
	return access_pattern(body, value) == PATTERN_INDIRECT;
}

/* With that of the accesses that use a looked-up value, which wait for it. */
static double share_of_lookups(const Body *body)
{
	double share = 0;

	BODY_FOR_EACH (value, body) {
		if (value->share <= 0 || !value_moves(value))
			continue;
		bool waits = is_lookup(body, value);

		for (guint i = 0; i < value->input_count; i++)
			waits |= is_lookup(body, &body->values[value->inputs[i].producer]);
		share += waits ? value->share : 0;
	}
	return share;
}

Advice *case_advise(Case *loop, double gain, ElfVaddr address, const char *format, ...)
{
	const Location *location = find_own(loop->facts->function, find_location(loop, address));
	bool needs_cache = loop->is_in_doubt && gain > 0 && loop->basis == GAIN_MODELLED;
	Advice advice = { .kind = loop->kind,
			  .gain = gain,
			  .basis = needs_cache ? GAIN_GUESSED : loop->basis,
			  .address = address };
	va_list arguments;

	if (gain > 0 && gain < LEAST_GAIN)
		return NULL;
	/* Misses on such addresses could take all the time, and leave nothing to gain. */
	if (needs_cache && share_of_lookups(&loop->body) >= LEAST_SHARE_IN_DOUBT)
		advice.gain = 0;
	if (location) {
		advice.file = function_string(loop->facts->function, location->file);
		advice.line = location->line;
	}
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	advice.text = g_strconcat(
		text, needs_cache ? " The gain needs the data to be in the cache." : "", NULL);
	g_array_append_val(loop->advice, advice);
	return &g_array_index(loop->advice, Advice, loop->advice->len - 1);
}

const Advice *case_find_advice(const Case *loop, const char *kind)
{
	for (guint i = 0; i < loop->advice->len; i++)
		if (g_strcmp0(g_array_index(loop->advice, Advice, i).kind, kind) == 0)
			return &g_array_index(loop->advice, Advice, i);
	return NULL;
}

bool case_block_can_leave(const Case *loop, const Block *block)
{
	return function_block_can_leave(loop->facts->function, loop->facts->loop, block);
}

bool case_can_leave(const Case *loop, const Value *branch)
{
	return case_block_can_leave(loop, case_block_of(loop, branch));
}

static bool block_calls(const Function *function, const Block *block)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	instruction_decode_block(function, block, instructions);
	for (guint i = 0; i < instructions->len; i++)
		if (g_array_index(instructions, Instruction, i).info.meta.category ==
		    ZYDIS_CATEGORY_CALL)
			return true;
	return false;
}

/* The block with which one way from a branch begins, past a lone jump. */
static const Block *find_side(const Function *function, const Block *block, guint way)
{
	const Block *side = function_block(function, function_successor(function, block, way));
	Instruction first;

	if (side->successor_count == 1 && instruction_decode_at(&first, function, side->address) &&
	    first.info.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		return function_block(function, function_successor(function, side, 0));
	return side;
}

bool case_guards_call(const Case *loop, ElfVaddr branch)
{
	const Function *function = loop->facts->function;
	const Block *block = function_block_at(function, branch);

	for (guint way = 0; block && block->successor_count == 2 && way < 2; way++) {
		const Block *side = find_side(function, block, way);
		const Block *other = find_side(function, block, !way);
		bool is_join =
			other->successor_count == 1 &&
			function_block(function, function_successor(function, other, 0)) == side;

		if (side != block && !is_join && block_calls(function, side))
			return true;
	}
	return false;
}

bool case_ends_on_data(const Case *loop)
{
	BODY_FOR_EACH (value, &loop->body)
		if (value_is_conditional_branch(value) && value->is_data &&
		    case_can_leave(loop, value))
			return true;
	return false;
}

bool case_does_own_work(const Case *loop)
{
	const LoopFacts *facts = loop->facts;

	if (!facts->enters_inner_loops && !loop->body.has_call)
		return true;
	/* Without call stacks, callees seem to take no time. */
	return facts->own_share * (1 - facts->callee_share) >= 0.5 &&
	       (!loop->body.has_call || facts->callee_share > 0);
}

bool case_runs_less_than(const Case *loop, guint trips)
{
	return loop->facts->trips > 0 ? loop->facts->trips < trips : loop->facts->seems_short;
}

bool case_is_nested(const Case *loop)
{
	return function_loop(loop->facts->function, loop->facts->loop)->parent != NO_INDEX;
}

bool case_takes_options(const Case *loop)
{
	return loop->build.compiler != COMPILER_OTHER;
}
