#include "cli/view/source/line_callers.h"

#include "analyze/origin.h"
#include "analyze/placement.h"

static void add_caller(GArray *callers, LineView caller)
{
	for (guint i = 0; i < callers->len; i++) {
		LineView *known = &g_array_index(callers, LineView, i);

		if (known->line == caller.line && g_strcmp0(known->file, caller.file) == 0) {
			tally_add(&known->self, caller.self);
			return;
		}
	}
	g_array_append_val(callers, caller);
}

static void add_function(GArray *callers, const FunctionView *function, const LineView *line)
{
	const Function *code = function->code;

	for (guint i = 0; code->lines->len && i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);
		const Location *location = placement_find(code, charge->address);

		if (!location || location->line != line->line ||
		    g_strcmp0(function_string(code, location->file), line->file) != 0)
			continue;
		const Location *own =
			origin_own_location(code, function_location(code, location->caller));

		add_caller(callers,
			   (LineView){ .file = own ? function_string(code, own->file) : NULL,
				       .line = own ? own->line : 0,
				       .self = charge->self });
	}
}

LineView line_find_chief_caller(const View *view, const LineView *line)
{
	g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(LineView));
	LineView chief = { 0 };

	for (guint i = 0; line->file && i < view->functions->len; i++)
		add_function(callers, view->functions->pdata[i], line);
	for (guint i = 0; i < callers->len; i++)
		if (g_array_index(callers, LineView, i).self.weight > chief.self.weight)
			chief = g_array_index(callers, LineView, i);
	return chief;
}
