#include "cli/view/loop/subject.h"

#include "base/compare.h"
#include "base/error.h"

static const BodyView *find_timeline_body(const View *view, const Subject *subject)
{
	if (subject->loop || subject->function->code->loops->len == 0)
		return subject->body;
	g_autoptr(GPtrArray) loops = subject_rank_loops(view, subject->function);

	return view_loop_body(view, g_ptr_array_index(loops, 0));
}

Subject *subject_create(const View *view, const FunctionView *function, const LoopView *loop,
			const SubjectOptions *options, GError **error)
{
	g_autoptr(Subject) subject = g_new0(Subject, 1);

	subject->options = options;
	subject->function = function;
	subject->loop = loop;
	subject->body = loop ? view_loop_body(view, loop) : view_outside_loops(view, function);
	if (!options->timeline)
		return g_steal_pointer(&subject);
	if (!subject_check_machine(view, error))
		return NULL;
	subject->timeline = timeline_view_create(view, find_timeline_body(view, subject),
						 options->iterations, error);
	return subject->timeline ? g_steal_pointer(&subject) : NULL;
}

void subject_destroy(Subject *subject)
{
	if (!subject)
		return;
	timeline_view_destroy(subject->timeline);
	g_clear_pointer(&subject->namesakes, g_ptr_array_unref);
	g_free(subject);
}

bool subject_has_block(const Subject *subject, const Block *block)
{
	const FunctionView *function = subject->function;

	return !subject->loop ||
	       (block && function_loop_contains(function->code, subject->loop - function->loops,
						block->loop));
}

static gint compare_numbers(double a, double b)
{
	return COMPARE(b, a);
}

static bool is_chief_version(const View *view, const LoopView *loop)
{
	return loop_view_is_innermost(loop) && view_loop_version(view, loop)->main == loop;
}

static guint flop_of(const BodyView *body)
{
	return body->path_count ? body->paths[0].analysis->metrics.flop : 0;
}

static gint compare_loops(gconstpointer a, gconstpointer b, gpointer view)
{
	const LoopView *left = *(const LoopView *const *)a;
	const LoopView *right = *(const LoopView *const *)b;
	gint order = tally_compare(left->self, right->self);

	if (!order)
		order = compare_numbers(is_chief_version(view, left),
					is_chief_version(view, right));
	if (!order)
		order = compare_numbers(flop_of(view_loop_body(view, left)),
					flop_of(view_loop_body(view, right)));
	return order ? order : compare_numbers(left->depth, right->depth);
}

GPtrArray *subject_rank_loops(const View *view, const FunctionView *function)
{
	GPtrArray *loops = g_ptr_array_new();

	for (guint i = 0; i < function->code->loops->len; i++)
		g_ptr_array_add(loops, &function->loops[i]);
	g_ptr_array_sort_with_data(loops, compare_loops, (gpointer)view);
	return loops;
}

bool subject_check_machine(const View *view, GError **error)
{
	if (view->uarch)
		return true;
	error_set(error, "loop pages are not available: the job did not run on an x86-64 CPU; "
			 "`perfd report` and `perfd annotate` show its functions and lines");
	return false;
}

bool subject_parse_address(const char *text, ElfVaddr *address)
{
	return g_ascii_strncasecmp(text, "0x", 2) == 0 &&
	       g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &address->value, NULL);
}

static const LoopView *find_loop_at(const View *view, ElfVaddr address)
{
	for (guint i = 0; i < view->functions->len; i++) {
		const LoopView *loop =
			function_view_loop_at(g_ptr_array_index(view->functions, i), address);

		if (loop)
			return loop;
	}
	return NULL;
}

static const LoopView *find_numbered_loop(const View *view, guint64 id)
{
	for (guint i = 0; i < view->function_count; i++)
		for (guint j = 0; j < view->all_functions[i].code->loops->len; j++)
			if (view->all_functions[i].loops[j].id == id)
				return &view->all_functions[i].loops[j];
	return NULL;
}

const LoopView *subject_find_loop(const View *view, const char *name, GError **error)
{
	ElfVaddr address;
	const LoopView *loop = subject_parse_address(name, &address)
				       ? find_loop_at(view, address)
				       : find_numbered_loop(view, g_ascii_strtoull(name, NULL, 10));

	if (!loop)
		error_set(error, "there is no loop %s; `perfd %s` lists the loops", name,
			  view->is_static ? "analyze BINARY --function NAME" : "report");
	return loop;
}
