#include "cli/view/stacks/callers.h"

#include "cli/view/job/category.h"

/* Of the function's time. */
#define LEAST_PART 0.3

static bool lacks_name(const FunctionView *function)
{
	return !function->known ||
	       (g_str_has_prefix(function->name, function->module->name) &&
		g_str_has_prefix(function->name + strlen(function->module->name), "+0x"));
}

/* A caller in another module says little. OpenMP only stands between a function and its region. */
static const FunctionView *find_named_caller(const View *view, const SampleView *sample)
{
	for (guint number = sample->caller; number != NO_FRAME;) {
		const FrameRow *frame = view_frame(view, number);

		if (frame->kind != FRAME_CALL)
			break;
		const FunctionView *caller = view_function_at(view, view_frame_site(view, frame));

		if (caller->module == sample->function->module && !lacks_name(caller))
			return caller;
		if (caller->module != sample->function->module &&
		    category_of(caller) != CATEGORY_OPENMP)
			break;
		number = frame->caller;
	}
	return NULL;
}

const char *callers_name_for(const View *view, const FunctionView *function)
{
	const FunctionView *chief = NULL;

	if (!function->known || !lacks_name(function))
		return NULL;
	g_autofree guint64 *weights = g_new0(guint64, view->function_count);

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);
		const FunctionView *caller =
			sample->function == function ? find_named_caller(view, sample) : NULL;

		if (!caller)
			continue;
		weights[caller - view->all_functions] += sample->self.weight;
		if (!chief ||
		    weights[caller - view->all_functions] > weights[chief - view->all_functions])
			chief = caller;
	}
	return chief && (double)weights[chief - view->all_functions] >=
				       LEAST_PART * (double)function->self.weight
		       ? chief->name
		       : NULL;
}
