#include "cli/view/advice/runtime.h"

static bool has_generated_code(const View *view)
{
	for (guint i = 0; i < view->profile->modules->len; i++)
		if (view->all_modules[i].row->kind == MODULE_ANONYMOUS)
			return true;
	return false;
}

static bool is_called_back(const View *view, const SampleView *sample)
{
	bool is_generated = false;

	for (guint number = sample->caller; number != NO_FRAME;
	     number = view_frame(view, number)->caller) {
		const FrameRow *frame = view_frame(view, number);

		if (frame->kind != FRAME_CALL)
			continue;
		const ModuleView *module =
			view_function_at(view, view_frame_site(view, frame))->module;

		if (is_generated && module == sample->function->module)
			return true;
		is_generated |= module->row->kind == MODULE_ANONYMOUS;
	}
	return false;
}

bool runtime_holds(const View *view, const FunctionView *function)
{
	Tally called_back = { 0 };

	if (!view->stacks.taken || function->module->row->kind != MODULE_FILE ||
	    function->code->lines->len || !has_generated_code(view))
		return false;
	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);

		if (sample->function == function && is_called_back(view, sample))
			tally_add(&called_back, sample->self);
	}
	return 2 * called_back.weight > function->self.weight;
}
