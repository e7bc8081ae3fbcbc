#include "cli/view/loop/last_pass.h"

#include "analyze/advice/body.h"
#include "cli/view/analysis.h"

static bool leaves_loop(const Function *code, guint loop, const Block *block)
{
	return function_block_can_leave(code, loop, block) && !function_block_is_check(code, block);
}

/* After any other exit, the last iteration has begun its work. */
static bool ends_only_at_top(const Function *code, guint loop)
{
	guint header = function_loop(code, loop)->header;

	if (function_block_leads_to(code, header, header))
		return false;
	for (guint i = 0; i < code->blocks->len; i++)
		if (function_loop_holds_block(code, loop, i) &&
		    leaves_loop(code, loop, function_block(code, i)) != (i == header))
			return false;
	return true;
}

LastPass last_pass_of_loop(const View *view, const LoopView *loop)
{
	const Function *code = loop->function->code;
	const BodyView *body = view_loop_body(view, loop);
	Measure trips = loop->counts.trips;
	guint factor = view_loop_version(view, loop)->factors.source_iterations;
	LastPass pass = { .whole = { 1, 0, MEASURE_EXACT },
			  .source_iterations = { factor, 0,
						 factor ? MEASURE_EXACT : MEASURE_UNKNOWN } };

	if (!measure_is_known(trips) || body->path_count == 0 ||
	    !ends_only_at_top(code, (guint)(loop - loop->function->loops)))
		return pass;
	pass.whole = trips.value > 1 ? (Measure){ 1 - 1 / trips.value,
						  trips.error / (trips.value - 1), trips.source }
				     : (Measure){ 0, 0, trips.source };

	const Block *header = function_block(code, loop->loop->header);
	const PathAnalysis *path = body->paths[0].analysis;
	/* A mere test is no iteration of the source, but a header can also hold all the work. */
	bool is_test = 2 * header->instruction_count <= path->code.count;

	for (guint i = 0; i < MIN(header->instruction_count, path->code.count); i++) {
		is_test &= !path->classes[i].flop && !path->classes[i].bytes_stored;
		pass.flop += path->classes[i].flop;
		pass.bytes += path->classes[i].bytes_loaded + path->classes[i].bytes_stored;
	}
	if (is_test && factor)
		pass.source_iterations = measure_scale(pass.whole, factor);
	return pass;
}
