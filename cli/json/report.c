#include "cli/json/advice.h"
#include "cli/json/documents.h"
#include "cli/json/paths.h"
#include "cli/json/stacks.h"
#include "cli/view/advice/advice.h"
#include "cli/view/counts.h"
#include "cli/view/samples/cores.h"

static json_t *convert_session(const View *view)
{
	const SessionRow *session = view->session;
	json_t *object = json_object();

	json_put(object, "name", json_from_bytes(session->name));
	json_put(object, "command", json_from_bytes(session->command));
	json_put(object, "pid", json_from_nonzero(session->pid));
	json_put(object, "host", json_from_bytes(session->host));
	json_put(object, "running", json_boolean(view->running));
	json_put(object, "ending", json_from_bytes(session->ending));
	json_put(object, "elapsed_seconds", json_real(session->elapsed_seconds));
	json_put(object, "missed_seconds", json_real(session->missed_seconds));
	json_put(object, "throttles", json_integer((json_int_t)session->throttles));
	json_put(object, "starved_seconds", json_real(session->starved_seconds));
	json_put(object, "rate_hz", json_real(session->rate_hz));
	json_put(object, "cost", session->cost > 0 ? json_real(session->cost) : json_null());
	json_put(object, "clock_hz",
		 session->clock_hz > 0 ? json_real(session->clock_hz) : json_null());
	json_put(object, "precise", json_boolean(session->precise));
	return object;
}

static json_t *convert_cores(const View *view)
{
	if (view->cores.kind == CORES_ALL)
		return json_null();

	json_t *object = json_object();
	json_put(object, "kind", json_string(core_choice_name(view->cores.kind)));
	json_put(object, "self", json_real(1 - view->cores.other_share));
	json_put(object, "clock_hz", json_real(cores_clock_hz(view)));
	return object;
}

static json_t *convert_thread(const View *view, const void *item)
{
	const ThreadView *thread = item;
	json_t *object = json_object();

	json_put(object, "pid", json_from_nonzero(thread->row->pid));
	json_put(object, "tid", json_from_nonzero(thread->row->tid));
	json_put(object, "name", json_from_bytes(thread->row->name));
	json_put(object, "samples", json_integer((json_int_t)thread->self.samples));
	json_put(object, "self", json_from_share(view, thread->self));
	return object;
}

static json_t *convert_module(const View *view, const void *item)
{
	const ModuleView *module = item;
	json_t *object = json_object();

	json_put(object, "path", json_from_bytes(module->row->path));
	json_put(object, "build_id", json_from_bytes(module->row->build_id));
	json_put(object, "note", json_from_bytes(module->row->note));
	json_put(object, "self", json_from_share(view, module->self));
	return object;
}

static json_t *convert_line(const View *view, const void *item)
{
	const LineView *line = item;
	json_t *object = json_object();

	json_put(object, "file", json_from_bytes(line->file));
	json_put(object, "line", json_from_nonzero(line->line));
	json_put(object, "self", json_from_share(view, line->self));
	json_put(object, "ipc",
		 json_from_measure(counts_ipc(view, line->instructions, line->self)));
	return object;
}

json_t *json_from_report_with(const View *view, json_t *loops)
{
	json_t *report = json_start_document(view);

	json_put_uarch(report, view);
	json_put(report, "session", convert_session(view));
	json_put(report, "cores", convert_cores(view));
	json_put(report, "in_loops", json_from_share(view, view->in_loops));
	json_put(report, "in_innermost_loops", json_from_share(view, view->in_innermost_loops));
	json_put(report, "vectorized",
		 view->uarch ? json_from_figure(view_vectorized_share(view)) : json_null());
	json_put_summary(report, view);
	json_put(report, "threads", json_from_list(view, view->threads, convert_thread));
	json_put(report, "modules", json_from_list(view, view->modules, convert_module));
	json_put(report, "functions", json_from_list(view, view->functions, json_from_function));
	json_put(report, "lines", json_from_list(view, view->lines, convert_line));
	json_put(report, "on_inferred_lines", json_from_share(view, view->on_inferred_lines));
	json_put(report, "loops", loops);
	json_put_stack_sums(report, view);
	json_put_ranks(report, view);
	return report;
}

json_t *json_from_report(const View *view)
{
	/* The summary needs these too. */
	view_prepare_loops(view, LEAST_DIAGNOSED_SHARE, LEAST_SAVED_SHARE);
	return json_from_report_with(view, json_from_loops(view, view->loops));
}
