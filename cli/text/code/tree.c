/* The loops around a subject, beside it and inside it, in the function's order. */
#include "base/text.h"
#include "cli/text/code/code_page.h"
#include "cli/text/sections/loop_model.h"

#define USUAL_LOOPS 30
/* Of more than this many, only those with time are listed. */
#define FEW_LOOPS 8

static const Column columns[] = {
	{ .title = "Loop" },
	{ "Self", .right_aligned = true },
	{ "Nest", .right_aligned = true },
	{ "Source", .shorten = text_cut_start },
	{ .title = "Version" },
	{ "Vector", .right_aligned = true },
	{ .title = "Bound" },
	{ "Paths", .right_aligned = true, .optional = true },
	{ "Level", .optional = true },
};

static void add_version(Table *table, const VersionView *version)
{
	const char *role = version->role == VERSION_ONLY ? "" : version_role_name(version->role);

	if (version->factors.source_iterations > 1)
		table_add(table, "%s%s×%u", role, *role ? " " : "",
			  version->factors.source_iterations);
	else
		table_add(table, "%s", role);
}

static void add_loop(Table *table, const View *view, const LoopView *loop)
{
	g_autofree char *place = format_loop_place(loop);

	loop_add_id(table, view, loop);
	code_add_time(table, view, loop->self);
	code_add_time(table, view, loop->nest);
	table_add(table, "%s", place);
	add_version(table, view_loop_version(view, loop));
	loop_add_vector(table, view, loop);
	loop_add_bound(table, view, loop);
	table_add(table, "%s",
		  code_format_path_count(view_loop_body(view, loop)->total_paths).text);
	table_add(table, "%s", loop_level_name(loop->level));
}

static void choose(const LoopView *loop, bool *chosen)
{
	for (; loop && !chosen[loop - loop->function->loops]; loop = loop->parent)
		chosen[loop - loop->function->loops] = true;
}

/* Returns how many of the subject's loops it left out. */
static guint choose_loops(const Page *page, const Subject *subject, bool *chosen)
{
	const FunctionView *function = subject->function;
	g_autoptr(GPtrArray) ranked = subject_rank_loops(page->view, function);
	guint room = subject->options->full ? ranked->len : USUAL_LOOPS;
	bool lists_idle_loops =
		page->view->is_static || subject->options->full || ranked->len <= FEW_LOOPS;
	guint left_out = 0;

	if (subject->loop) {
		const VersionView *version = view_loop_version(page->view, subject->loop);

		for (guint i = 0; i < version->group_count; i++)
			choose(version->group[i], chosen);
	}
	for (guint i = 0; i < ranked->len; i++) {
		const LoopView *loop = g_ptr_array_index(ranked, i);

		if (!subject_has_block(subject, function_block(function->code, loop->loop->header)))
			continue;
		if (room > 0 && (loop->nest.samples || lists_idle_loops)) {
			room--;
			choose(loop, chosen);
		}
		left_out += !chosen[loop - function->loops];
	}
	return left_out;
}

void code_section_tree(const Page *page, const Subject *subject)
{
	const FunctionView *function = subject->function;
	g_autofree bool *chosen = g_new0(bool, function->code->loops->len + 1);
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	guint left_out = choose_loops(page, subject, chosen);
	guint rows = 0;

	for (guint i = 0; i < function->code->loops->len; i++) {
		if (chosen[i])
			add_loop(table, page->view, &function->loops[i]);
		rows += chosen[i];
	}
	if (rows > (subject->loop ? 1 : 0))
		page_print_table(page, table);
	if (left_out)
		terminal_paragraph(page->terminal, STYLE_FAINT,
				   " … and %s more loop%s, which --full shows",
				   format_count(left_out).text, format_plural(left_out));
}
