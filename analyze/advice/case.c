#include "analyze/advice/case.h"

#include "analyze/origin.h"

static const Location *find_location(const Case *loop, ElfVaddr address)
{
	const Function *function = loop->facts->function;
	const Location *statement =
		function_location(function, function_loop(function, loop->facts->loop)->statement);
	const Location *innermost =
		function_location(function, function_find_location(function, address));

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

Place case_place(const Case *loop, ElfVaddr address)
{
	const Function *function = loop->facts->function;
	const Location *location = find_location(loop, address);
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

double case_gain_between(const Case *loop, double before, double after)
{
	/* The cycles that the model does not explain are taken to stay. */
	double explained = loop->gap > 1 ? 1 / loop->gap : 1;

	return after > 0 ? gain_of_whole(loop->body.share * explained, before / after) : 1;
}

double case_gain(const Case *loop)
{
	Bounds after = model_bounds(loop->model, &loop->facts->path->code, loop->scales);

	return case_gain_between(loop, loop->bounds->overall, after.overall);
}

double case_predicted_cycles(const Case *loop)
{
	return loop->facts->mean_cycles > 0 ? loop->facts->mean_cycles
					    : loop->facts->path->prediction->cycles;
}

double case_waiting_gain(Case *loop)
{
	/* Samples cannot tell waiting from the work that goes on meanwhile, so some time stays. */
	const double most_share = 0.75;

	loop->basis = loop->gap > 0 ? GAIN_CEILING : GAIN_GUESSED;
	return loop->gap > 0 ? loop->gap : 1 / (1 - most_share * loop->waiting_share);
}

Advice *case_advise(Case *loop, double gain, ElfVaddr address, const char *format, ...)
{
	const Location *location = find_own(loop->facts->function, find_location(loop, address));
	Advice advice = { .gain = gain, .basis = loop->basis, .address = address };
	va_list arguments;

	if (gain > 0 && gain < LEAST_GAIN)
		return NULL;
	if (location) {
		advice.file = function_string(loop->facts->function, location->file);
		advice.line = location->line;
	}
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	advice.text = g_strconcat(
		text,
		loop->is_in_doubt && gain > 0 ? " The gain needs the data to be in the cache." : "",
		NULL);
	g_array_append_val(loop->advice, advice);
	return &g_array_index(loop->advice, Advice, loop->advice->len - 1);
}

bool case_has_advice(const Case *loop, const char *kind)
{
	for (guint i = 0; i < loop->advice->len; i++)
		if (g_strcmp0(g_array_index(loop->advice, Advice, i).kind, kind) == 0)
			return true;
	return false;
}

bool case_can_leave(const Case *loop, const Value *branch)
{
	const Function *function = loop->facts->function;
	const Block *block = function_block(
		function, (guint)function_find_block(function, branch->instruction->address));

	for (guint i = 0; i < block->successor_count; i++)
		if (!function_loop_contains(
			    function, loop->facts->loop,
			    function_block(function, function_successor(function, block, i))->loop))
			return true;
	return false;
}

bool case_is_nested(const Case *loop)
{
	return function_loop(loop->facts->function, loop->facts->loop)->parent != NO_INDEX;
}

bool case_takes_options(const Case *loop)
{
	return loop->build.compiler != COMPILER_OTHER;
}
