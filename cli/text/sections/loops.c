/* The loop tree: the hottest loops, each under the loops around it. */
#include "base/compare.h"
#include "cli/text/counts.h"
#include "cli/text/sections/loop_model.h"
#include "cli/view/name.h"
#include "cli/view/stacks/outline.h"

#define USUAL_ROWS 10
#define MAX_INDENT 6
/* Of a loop's total, for its own code to matter. */
#define LEAST_OWN_PART 0.1

typedef struct {
	Column column;
	void (*add_cell)(Table *table, const View *view, const LoopView *loop);
	bool is_of_own_code; /* It says nothing of a loop whose time is in its callees. */
} LoopColumn;

static void add_id(Table *table, const LoopView *loop, guint depth)
{
	int indent = (int)MIN(depth, MAX_INDENT);

	if (indent == 0)
		table_add(table, "%u", loop->id);
	else
		table_add(table, "%*s%s %u", indent - 1, "", depth > MAX_INDENT ? "…" : "└",
			  loop->id);
}

void loop_add_id(Table *table, const View *view G_GNUC_UNUSED, const LoopView *loop)
{
	add_id(table, loop, loop->depth);
}

static void add_self(Table *table, const View *view, const LoopView *loop)
{
	format_add_share(table, view_share(view, loop->self));
}

static void add_nest(Table *table, const View *view, const LoopView *loop)
{
	table_add(table, "%s", format_share(view_share(view, loop->nest)).text);
}

static void add_total(Table *table, const View *view, const LoopView *loop)
{
	format_add_total(table, view, loop->total);
}

static void add_source(Table *table, const View *view G_GNUC_UNUSED, const LoopView *loop)
{
	g_autofree char *place = format_loop_place(loop);
	g_autofree char *caller = format_loop_caller(loop);

	table_add(table, "%s%s%s", caller, *caller ? " > " : "", place);
}

static void add_function(Table *table, const View *view G_GNUC_UNUSED, const LoopView *loop)
{
	table_add(table, "%s", loop_view_function_name(loop));
}

static void add_level(Table *table, const View *view G_GNUC_UNUSED, const LoopView *loop)
{
	table_add(table, "%s%s", loop_level_name(loop->level),
		  loop->loop->irreducible ? ", irreducible" : "");
}

static const LoopColumn loop_columns[] = {
	{ .column = { .title = "Loop" } },
	{ { "Self", .right_aligned = true }, add_self, false },
	{ { "Nest", .right_aligned = true, .optional = 3 }, add_nest, false },
	{ { "Total", .right_aligned = true }, add_total, false },
	{ { "Source", .shorten = format_shorten_loop_place, .readable_width = 20 },
	  add_source,
	  false },
	{ { "Function", .shorten = name_shorten, .readable_width = 18 }, add_function, false },
	{ { "Vector", .right_aligned = true }, loop_add_vector, true },
	{ { "Trips", .right_aligned = true, .optional = 2 }, loop_add_trips, false },
	{ { "Cycles/iter", .right_aligned = true }, loop_add_cycles, true },
	{ { "Bound", .optional = 1 }, loop_add_bound, true },
	{ { "IPC", .right_aligned = true, .optional = 3 }, loop_add_ipc, true },
	{ { "Level", .optional = 4 }, add_level, false },
};

/* Preorder, with the greater total first among siblings. */
static gint compare_in_tree(gconstpointer a, gconstpointer b)
{
	const LoopView *left = *(const LoopView *const *)a;
	const LoopView *right = *(const LoopView *const *)b;
	gint ancestor_first = COMPARE(left->depth, right->depth);

	while (left->depth > right->depth)
		left = left->parent;
	while (right->depth > left->depth)
		right = right->parent;
	if (left == right)
		return ancestor_first;
	while (left->parent != right->parent) {
		left = left->parent;
		right = right->parent;
	}
	gint order = tally_compare(left->total, right->total);
	return order ? order : COMPARE(left->id, right->id);
}

/* A compiler can turn one source loop into a nest, by giving its `continue`s different targets. */
static bool repeats(const LoopView *outer, const LoopView *inner)
{
	return inner && outer->line && outer->line == inner->line &&
	       g_strcmp0(outer->file, inner->file) == 0;
}

static void choose(LoopView *loop, GHashTable *chosen, GPtrArray *shown)
{
	for (const LoopView *inner = NULL; loop; inner = loop, loop = loop->parent)
		if (!repeats(loop, inner) && g_hash_table_add(chosen, loop))
			g_ptr_array_add(shown, loop);
}

static void add_row(Table *table, const View *view, const LoopView *loop, GHashTable *chosen)
{
	bool has_own_time =
		(double)loop->nest.weight >= LEAST_OWN_PART * (double)loop->total.weight;
	guint depth = 0;

	for (const LoopView *outer = loop->parent; outer; outer = outer->parent)
		depth += g_hash_table_contains(chosen, outer);
	add_id(table, loop, depth);
	for (guint i = 1; i < G_N_ELEMENTS(loop_columns); i++) {
		if (has_own_time || !loop_columns[i].is_of_own_code)
			loop_columns[i].add_cell(table, view, loop);
		else
			table_add(table, "%s", "");
	}
}

void section_loops(const Page *page)
{
	g_autoptr(GPtrArray) loops = outline_list_work_loops(page->view);
	g_autoptr(GPtrArray) drivers = outline_find_driving_loops(page->view);
	guint count = page_row_count(page, loops, offsetof(LoopView, self), USUAL_ROWS);
	g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	g_autoptr(GPtrArray) hidden = g_ptr_array_new();
	Column columns[G_N_ELEMENTS(loop_columns)];

	for (guint i = 0; i < count; i++)
		choose(g_ptr_array_index(loops, i), chosen, shown);
	for (guint i = 0; i < drivers->len; i++)
		choose(g_ptr_array_index(drivers, i), chosen, shown);
	for (guint i = count; i < loops->len; i++)
		if (!g_hash_table_contains(chosen, g_ptr_array_index(loops, i)))
			g_ptr_array_add(hidden, g_ptr_array_index(loops, i));
	g_ptr_array_sort(shown, compare_in_tree);

	for (guint i = 0; i < G_N_ELEMENTS(columns); i++)
		columns[i] = loop_columns[i].column;
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint row = 0; row < shown->len; row++)
		add_row(table, page->view, g_ptr_array_index(shown, row), chosen);
	page_print_table(page, table);
	page_print_rest(page, hidden, offsetof(LoopView, self), 0, "loop");
}
