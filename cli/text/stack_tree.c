#include "cli/text/stack_tree.h"

#include "base/text.h"
#include "cli/view/name.h"
#include "cli/view/stacks/library.h"

#define USUAL_ROWS 45
/* Of the tree's time. */
#define LEAST_FRACTION 0.005
/* A frame that passes this much of its time to one other has no news of its own. */
#define PASSING_FRACTION 0.99
#define LEAST_JOINED_FRAMES 3
#define FIGURES_WIDTH 23
/* A terminal narrower than this leaves no room for modules. */
#define ROOMY_WIDTH 100
#define MODULE_WIDTH 17
#define LEAST_NAME_WIDTH 24

typedef struct Row Row;

/* One frame, or a run of frames with no news. */
struct Row {
	const StackNode *first;
	const StackNode *last;
	Row *parent;
	bool is_shown;
	guint shown_children;
	guint printed_children;
	char *margin; /* What is drawn before its children. */
};

typedef struct {
	const Page *page;
	StackTreeLook look;
	GPtrArray *rows; /* In preorder. */
	Row root;
	bool shows_recursion;
} Printer;

static void row_destroy(gpointer row)
{
	g_free(((Row *)row)->margin);
	g_free(row);
}

static bool has_no_news(const StackNode *node)
{
	StackStepKind kind = node->step.kind;

	return (kind == STACK_STEP_FUNCTION || kind == STACK_STEP_INLINED) && node->depth > 0 &&
	       !node->recurs && !g_str_equal(node->step.name, "main") && node->first_child &&
	       (double)node->first_child->total.weight >=
		       PASSING_FRACTION * (double)node->total.weight;
}

static const StackNode *find_end_of_run(const Printer *printer, const StackNode *first)
{
	const StackNode *last = first;

	if (printer->look.expands || !has_no_news(first) ||
	    (printer->look.shows_callers && first->depth == 1))
		return first;
	while (has_no_news(last->first_child))
		last = last->first_child;
	return last->depth - first->depth + 1 >= LEAST_JOINED_FRAMES ? last : first;
}

static void push_children(GPtrArray *pending, const StackNode *node, Row *parent, double least)
{
	guint start = pending->len;

	for (const StackNode *child = node->first_child;
	     child && (double)child->total.weight >= least; child = child->next_sibling)
		g_ptr_array_add(pending,
				g_memdup2(&(Row){ .first = child, .parent = parent }, sizeof(Row)));
	for (guint low = start, high = pending->len; low + 1 < high; low++, high--) {
		gpointer row = pending->pdata[low];

		pending->pdata[low] = pending->pdata[high - 1];
		pending->pdata[high - 1] = row;
	}
}

static void list_rows(Printer *printer, const StackNode *root)
{
	double least =
		printer->page->options->top ? 0 : LEAST_FRACTION * (double)root->total.weight;
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	push_children(pending, root, &printer->root, least);
	while (pending->len) {
		Row *row = g_ptr_array_steal_index(pending, pending->len - 1);

		row->last = find_end_of_run(printer, row->first);
		g_ptr_array_add(printer->rows, row);
		push_children(pending, row->last, row, least);
	}
}

static gint compare_rows(gconstpointer a, gconstpointer b)
{
	return tally_compare((*(const Row *const *)a)->first->total,
			     (*(const Row *const *)b)->first->total);
}

/* The sort is stable, so a row is never chosen before its parent. Returns how many were. */
static guint choose_rows(const Printer *printer)
{
	g_autoptr(GPtrArray) hottest = g_ptr_array_new();
	guint count = view_options_limit(printer->page->options,
					 printer->look.expands ? G_MAXUINT : USUAL_ROWS,
					 printer->rows->len);

	g_ptr_array_extend(hottest, printer->rows, NULL, NULL);
	g_ptr_array_sort(hottest, compare_rows);
	for (guint i = 0; i < count; i++) {
		Row *row = hottest->pdata[i];

		row->is_shown = true;
		row->parent->shown_children++;
	}
	return count;
}

static char *fit_title(const StackNode *node, guint width)
{
	g_autofree char *title = stack_step_title(&node->step);
	g_autofree char *printable = text_printable(title);

	return node->step.loop ? text_cut_end(printable, width) : name_shorten(printable, width);
}

static char *title_run(const Printer *printer, const Row *row, guint width)
{
	const char *arrow = printer->look.shows_callers ? "<" : ">";
	guint between = row->last->depth - row->first->depth - 1;
	guint name_width = MAX(width / 2, LEAST_NAME_WIDTH) - strlen(" > more");
	g_autofree char *first = fit_title(row->first, name_width);
	g_autofree char *last = fit_title(row->last, name_width);

	g_autofree char *middle = between == 1 ? fit_title(row->last->parent, name_width) : NULL;

	if (middle &&
	    text_width(first) + text_width(middle) + text_width(last) + strlen(" >  > ") <= width)
		return g_strdup_printf("%s %s %s %s %s", first, arrow, middle, arrow, last);
	return g_strdup_printf("%s %s (%u more) %s %s", first, arrow, between, arrow, last);
}

static bool is_waiting(const StackNode *node)
{
	if (!node->self.samples || !node->step.function ||
	    !library_is_waiting(category_of(node->step.function)))
		return false;
	for (; node; node = node->parent)
		if (library_is_chore(node->step.name))
			return false;
	return true;
}

static const char *remark_on(const StackNode *node)
{
	if (is_waiting(node))
		return " (waiting)";
	return node->step.kind == STACK_STEP_INLINED ? " (inlined)" : "";
}

static char *title_row(Printer *printer, const Row *row, guint width)
{
	const StackNode *node = row->first;

	if (node != row->last)
		return title_run(printer, row, width);
	const char *remark = remark_on(node);
	g_autofree char *title = fit_title(node, width - strlen(remark) - 2);

	printer->shows_recursion |= node->recurs;
	return g_strconcat(title, remark, node->recurs ? " ↻" : "", NULL);
}

/* Returns what is drawn before the row itself. */
static char *draw_margins(Row *row)
{
	Row *parent = row->parent;

	if (parent->shown_children == 1) {
		row->margin = g_strdup(parent->margin);
		return g_strdup(parent->margin);
	}
	bool is_last = ++parent->printed_children == parent->shown_children;

	row->margin = g_strconcat(parent->margin, is_last ? "  " : "│ ", NULL);
	return g_strconcat(parent->margin, is_last ? "└ " : "├ ", NULL);
}

static void add_row(Printer *printer, Table *table, Row *row)
{
	const View *view = printer->page->view;
	const StackNode *node = row->first;
	const StackStep *step = &row->last->step;
	const StackStep *above = &node->parent->step;
	g_autofree char *margin = draw_margins(row);
	guint room = terminal_width(printer->page->terminal);
	guint used = FIGURES_WIDTH + text_width(margin) + (room >= ROOMY_WIDTH ? MODULE_WIDTH : 0);
	guint width = MAX(room, used + LEAST_NAME_WIDTH) - used;
	g_autofree char *title = title_row(printer, row, width);
	bool shows_self = !printer->look.shows_callers && node == row->last && node->self.samples;
	bool enters_module = step->function && (!above->function ||
						above->function->module != step->function->module);

	format_add_share(table, view_share(view, node->total));
	table_add(table, "%s", shows_self ? format_share(view_share(view, node->self)).text : "");
	if (step->loop)
		table_add(table, "%u", step->loop->id);
	else
		table_add(table, "%s", "");
	table_add_styled(table, step->loop ? STYLE_ACCENT : STYLE_PLAIN, "%s%s", margin, title);
	table_add_styled(table, STYLE_FAINT, "%s",
			 enters_module ? step->function->module->name : "");
}

void stack_tree_print(const Page *page, const StackTree *tree, StackTreeLook look)
{
	const Column columns[] = {
		{ look.shows_callers ? "Time" : "Total", .right_aligned = true },
		{ "Self", .right_aligned = true },
		{ "Loop", .right_aligned = true },
		{ look.shows_callers ? "Frame, then its callers" : "Frame, then what it runs",
		  .shorten = text_cut_end },
		{ "Module", .shorten = text_cut_end, .optional = true },
	};
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(row_destroy);
	Printer printer = { .page = page, .look = look, .rows = rows, .root.margin = "" };

	list_rows(&printer, tree->root);
	guint count = choose_rows(&printer);

	for (guint i = 0; i < rows->len; i++)
		if (((Row *)rows->pdata[i])->is_shown)
			add_row(&printer, table, rows->pdata[i]);
	page_print_table(page, table);
	if (count < rows->len)
		terminal_paragraph(page->terminal, STYLE_FAINT,
				   " … and colder frames; --top N shows N rows");
	if (printer.shows_recursion)
		terminal_paragraph(
			page->terminal, STYLE_FAINT,
			" ↻ is recursive: all its levels are shown here as one; --expand "
			"shows each");
}
