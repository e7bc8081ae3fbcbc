#include "cli/view/view.h"

#include "analyze/origin.h"
#include "analyze/placement.h"
#include "cli/view/analysis.h"
#include "cli/view/counts.h"
#include "cli/view/name.h"
#include "cli/view/samples/charge.h"
#include "cli/view/samples/cores.h"
#include "cli/view/stacks/library.h"
#include "cli/view/stacks/totals.h"

#define NANOSECONDS_PER_SECOND 1e9

static void init_loop(FunctionView *function, guint index)
{
	const Function *code = function->code;
	const Loop *loop = function_loop(code, index);
	const Location *statement = function_location(code, loop->statement);
	LoopView *view = &function->loops[index];

	view->function = function;
	view->loop = loop;
	view->parent = loop->parent == NO_INDEX ? NULL : &function->loops[loop->parent];
	view->depth = view->parent ? view->parent->depth + 1 : 0;
	view->level = function_loop_level(code, index);
	view->address = function_block(code, loop->header)->address;
	view->file = statement ? function_string(code, statement->file) : NULL;
	if (!view->file || !statement->line)
		return;
	view->line = statement->line;
	view->first_line = loop->first_line ? MIN(loop->first_line, view->line) : view->line;
	view->last_line = MAX(loop->last_line, view->line);
}

static void init_function(View *view, guint index)
{
	const Profile *profile = view->profile;
	FunctionView *function = &view->all_functions[index];

	function->known = index < profile->functions->len;
	if (function->known) {
		guint module = g_array_index(profile->function_rows, FunctionRow, index).module;

		function->code = g_ptr_array_index(profile->functions, index);
		function->module = &view->all_modules[module];
		function->name = function->code->name;
	} else {
		const ModuleView *module = &view->all_modules[index - profile->functions->len];

		function->code = view->no_code;
		function->module = module;
		function->name = g_str_has_prefix(module->name, "[") ? module->name : "[unknown]";
	}
	function->charges = g_array_new(FALSE, FALSE, sizeof(Charge));
	function->call_sites = g_array_new(FALSE, FALSE, sizeof(Charge));
	function->loops = g_new0(LoopView, function->code->loops->len);
	for (guint i = 0; i < function->code->loops->len; i++)
		init_loop(function, i);
}

/* A view with no time in it. It borrows the profile. */
static View *create_empty(Profile *profile)
{
	View *view = g_new0(View, 1);

	view->profile = profile;
	view->session = &profile->session;
	view->analyses = analyses_create();
	view->samples = g_array_new(FALSE, FALSE, sizeof(SampleView));
	view->modules = g_ptr_array_new();
	view->threads = g_ptr_array_new();
	view->functions = g_ptr_array_new();
	view->loops = g_ptr_array_new();
	view->blocks = g_ptr_array_new_with_free_func(g_free);
	view->lines = g_ptr_array_new_with_free_func(g_free);
	view->no_code = function_create();
	view->all_modules = g_new0(ModuleView, profile->modules->len);
	for (guint i = 0; i < profile->modules->len; i++) {
		view->all_modules[i].row = &g_array_index(profile->modules, ModuleRow, i);
		view->all_modules[i].name = name_of_file(view->all_modules[i].row->path);
	}
	view->all_threads = g_new0(ThreadView, profile->threads->len);
	for (guint i = 0; i < profile->threads->len; i++)
		view->all_threads[i].row = &g_array_index(profile->threads, ThreadRow, i);
	view->function_count = profile->functions->len + profile->modules->len;
	view->all_functions = g_new0(FunctionView, view->function_count);
	for (guint i = 0; i < view->function_count; i++)
		init_function(view, i);
	return view;
}

static void sum_blocks(View *view, FunctionView *function)
{
	BlockView *current = NULL;

	for (guint i = 0; i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);
		gint index = function_find_block(function->code, charge->address);

		tally_add(&function->self, charge->self);
		if (index == NO_INDEX)
			continue;
		const Block *block = function_block(function->code, index);

		if (!current || current->block != block) {
			current = g_new0(BlockView, 1);
			current->function = function;
			current->block = block;
			current->loop = function_view_loop_of(function, block);
			g_ptr_array_add(view->blocks, current);
		}
		tally_add(&current->self, charge->self);
		if (block->loop != NO_INDEX)
			tally_add(&function->loops[block->loop].self, charge->self);
	}
}

static void sum_loops(View *view, FunctionView *function)
{
	bool spins = function->code->loops->len && function->self.samples &&
		     library_is_waiting(category_of(function));

	/* Backwards through the preorder, a loop comes after all those inside it. */
	for (guint i = function->code->loops->len; i-- > 0;) {
		LoopView *loop = &function->loops[i];

		tally_add(&loop->nest, loop->self);
		if (loop->parent)
			tally_add(&loop->parent->nest, loop->nest);
		if (!loop->self.samples || spins)
			continue;
		tally_add(&view->in_loops, loop->self);
		if (loop_view_is_innermost(loop))
			tally_add(&view->in_innermost_loops, loop->self);
	}
	for (guint i = 0; i < function->code->loops->len; i++)
		if (function->loops[i].total.samples)
			g_ptr_array_add(view->loops, &function->loops[i]);
}

static guint hash_line(gconstpointer key)
{
	const LineView *line = key;

	return (line->file ? g_str_hash(line->file) : 0) * 31 + line->line;
}

static gboolean lines_are_equal(gconstpointer a, gconstpointer b)
{
	const LineView *left = a;
	const LineView *right = b;

	return left->line == right->line && g_strcmp0(left->file, right->file) == 0;
}

static void sum_lines(View *view, const FunctionView *function, GHashTable *seen)
{
	const Function *code = function->code;

	for (guint i = 0; i < function->charges->len; i++) {
		const Charge *charge = &g_array_index(function->charges, Charge, i);
		const Location *location = placement_find(code, charge->address);
		LineView key = { .file = location ? function_string(code, location->file) : NULL };

		key.line = key.file ? location->line : 0;
		LineView *line = g_hash_table_lookup(seen, &key);

		if (!line) {
			line = g_memdup2(&key, sizeof(key));
			g_hash_table_add(seen, line);
			g_ptr_array_add(view->lines, line);
		}
		tally_add(&line->self, charge->self);
		if (placement_is_inferred(code, charge->address))
			tally_add(&view->on_inferred_lines, charge->self);
	}
}

static gint compare_at_offset(gconstpointer a, gconstpointer b, gpointer offset)
{
	const char *left = *(const char *const *)a + *(gsize *)offset;
	const char *right = *(const char *const *)b + *(gsize *)offset;

	return tally_compare(*(const Tally *)left, *(const Tally *)right);
}

/* By the Tally at an offset in each element. The sort is stable, so ties keep the file's order. */
static void sort_hottest_first(GPtrArray *list, gsize offset)
{
	g_ptr_array_sort_with_data(list, compare_at_offset, &offset);
}

static void sum(View *view, ViewFilter filter)
{
	g_autoptr(GHashTable) lines = g_hash_table_new(hash_line, lines_are_equal);

	view->filter = filter;
	cores_choose(view);
	view_set_uarch(view, NULL);
	charge_samples(view, filter);
	totals_sum(view);
	library_charge(view);
	for (guint i = 0; i < view->function_count; i++) {
		FunctionView *function = &view->all_functions[i];

		if (function->total.samples == 0)
			continue;
		sum_blocks(view, function);
		sum_loops(view, function);
		sum_lines(view, function, lines);
		tally_add(&view->all_modules[function->module - view->all_modules].self,
			  function->self);
		g_ptr_array_add(view->functions, function);
	}
	for (guint i = 0; i < view->profile->modules->len; i++)
		if (view->all_modules[i].self.samples)
			g_ptr_array_add(view->modules, &view->all_modules[i]);
	for (guint i = 0; i < view->profile->threads->len; i++)
		if (view->all_threads[i].self.samples)
			g_ptr_array_add(view->threads, &view->all_threads[i]);

	sort_hottest_first(view->modules, offsetof(ModuleView, self));
	sort_hottest_first(view->threads, offsetof(ThreadView, self));
	sort_hottest_first(view->functions, offsetof(FunctionView, total));
	sort_hottest_first(view->functions, offsetof(FunctionView, self));
	sort_hottest_first(view->loops, offsetof(LoopView, total));
	sort_hottest_first(view->loops, offsetof(LoopView, nest));
	sort_hottest_first(view->loops, offsetof(LoopView, self));
	sort_hottest_first(view->blocks, offsetof(BlockView, self));
	sort_hottest_first(view->lines, offsetof(LineView, self));
	counts_fill(view);
}

/* Loops without time come last, so that every loop has an id. */
static void number_loops(View *view)
{
	guint id = 0;

	for (guint i = 0; i < view->loops->len; i++)
		((LoopView *)g_ptr_array_index(view->loops, i))->id = ++id;
	for (guint i = 0; i < view->function_count; i++) {
		const FunctionView *function = &view->all_functions[i];

		for (guint j = 0; j < function->code->loops->len; j++)
			if (!function->loops[j].id)
				function->loops[j].id = ++id;
	}
}

/* A mean over two kinds of core would fit the model of neither. */
static View *keep_cycles_apart(View *view)
{
	ViewFilter filter = view->filter;

	if (!cores_are_mixed(view))
		return view;

	g_autoptr(View) own = create_empty(view->profile);
	filter.cores = view->cores.kind;
	sum(own, filter);
	for (guint i = 0; i < view->function_count; i++)
		for (guint j = 0; j < view->all_functions[i].code->loops->len; j++)
			view->all_functions[i].loops[j].cycles_per_iteration =
				own->all_functions[i].loops[j].cycles_per_iteration;
	own->profile = NULL;
	return view;
}

View *view_create(Profile *profile, ViewFilter filter)
{
	g_autoptr(View) whole = create_empty(profile);

	sum(whole, (ViewFilter){ 0 });
	number_loops(whole);
	if (!view_filter_is_set(filter))
		return keep_cycles_apart(g_steal_pointer(&whole));

	View *part = create_empty(g_steal_pointer(&whole->profile));
	sum(part, filter);
	for (guint i = 0; i < part->function_count; i++)
		for (guint j = 0; j < part->all_functions[i].code->loops->len; j++)
			part->all_functions[i].loops[j].id = whole->all_functions[i].loops[j].id;
	return keep_cycles_apart(part);
}

View *view_create_static(Profile *profile, guint first_loop_id)
{
	View *view = create_empty(profile);

	view->is_static = true;
	sum(view, (ViewFilter){ 0 });
	for (guint i = 0; i < profile->functions->len; i++) {
		FunctionView *function = &view->all_functions[i];

		g_ptr_array_add(view->functions, function);
		for (guint j = 0; j < function->code->loops->len; j++) {
			function->loops[j].id = first_loop_id + view->loops->len;
			g_ptr_array_add(view->loops, &function->loops[j]);
		}
	}
	return view;
}

void view_destroy(View *view)
{
	if (!view)
		return;
	for (guint i = 0; i < view->function_count; i++) {
		g_array_unref(view->all_functions[i].charges);
		g_array_unref(view->all_functions[i].call_sites);
		g_free(view->all_functions[i].loops);
	}
	g_array_unref(view->samples);
	g_free(view->stacks.through_frames);
	g_free(view->stacks.reentering_frames);
	g_ptr_array_unref(view->stacks.library_calls);
	g_ptr_array_unref(view->stacks.waits);
	g_ptr_array_unref(view->modules);
	g_ptr_array_unref(view->threads);
	g_ptr_array_unref(view->functions);
	g_ptr_array_unref(view->loops);
	g_ptr_array_unref(view->blocks);
	g_ptr_array_unref(view->lines);
	g_free(view->all_modules);
	g_free(view->all_threads);
	g_free(view->all_functions);
	analyses_destroy(view->analyses);
	g_clear_pointer(&view->estimate, estimate_destroy);
	function_destroy(view->no_code);
	profile_destroy(view->profile);
	g_free(view);
}

double view_share(const View *view, Tally tally)
{
	return view->total.weight ? (double)tally.weight / (double)view->total.weight : 0;
}

double view_seconds(const View *view, Tally tally)
{
	const SessionRow *session = view->session;

	if (session->event == EVENT_CPU_CLOCK)
		return (double)tally.weight / NANOSECONDS_PER_SECOND;
	if (cores_clock_hz(view) >= 1)
		return (double)tally.weight / cores_clock_hz(view);
	return session->rate_hz >= 1 ? (double)tally.samples / session->rate_hz : 0;
}

guint64 view_nanoseconds(const View *view, Tally tally)
{
	double nanoseconds = view_seconds(view, tally) * NANOSECONDS_PER_SECOND;

	if (view->session->event == EVENT_CPU_CLOCK)
		return tally.weight;
	return nanoseconds < (double)G_MAXINT64 ? (guint64)nanoseconds : G_MAXINT64;
}

FunctionView *view_function_at(const View *view, const SiteRow *site)
{
	if (site->function == NO_INDEX)
		return &view->all_functions[view->profile->functions->len + site->module];
	return &view->all_functions[site->function];
}

const LoopView *function_view_loop_of(const FunctionView *function, const Block *block)
{
	return block->loop == NO_INDEX ? NULL : &function->loops[block->loop];
}

LoopView *function_view_loop_at(const FunctionView *function, ElfVaddr address)
{
	const Block *block = function_block_at(function->code, address);

	return block && block->loop != NO_INDEX ? &function->loops[block->loop] : NULL;
}

const char *loop_view_function_name(const LoopView *loop)
{
	const Function *code = loop->function->code;

	return origin_inlined_name(code, function_location(code, loop->loop->statement))
		       ?: loop->function->name;
}

const char *loop_level_name(LoopLevel level)
{
	static const char *const names[] = {
		[LOOP_SINGLE] = "single",
		[LOOP_INNERMOST] = "innermost",
		[LOOP_IN_BETWEEN] = "in-between",
		[LOOP_OUTERMOST] = "outermost",
	};

	return names[level];
}
