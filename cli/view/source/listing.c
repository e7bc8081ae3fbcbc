#include "cli/view/source/listing.h"

#include "analyze/placement.h"
#include "base/compare.h"

/* A listing while it is summed. A chain may pass a file or a line twice, and counts once. */
typedef struct {
	Listing *listing;
	const Charge *counted;
	GHashTable *lines; /* Line number to LineSum. */
} FileSum;

typedef struct {
	ListedLine line;
	const Charge *counted;
} LineSum;

static void listing_destroy(gpointer data)
{
	Listing *listing = data;

	g_array_unref(listing->lines);
	g_ptr_array_unref(listing->loops);
	g_free(listing);
}

static void file_sum_destroy(gpointer data)
{
	g_hash_table_unref(((FileSum *)data)->lines);
	g_free(data);
}

static FileSum *find_file(GHashTable *files, const char *path, const FunctionView *function)
{
	FileSum *sum = g_hash_table_lookup(files, path);

	if (sum)
		return sum;
	sum = g_new0(FileSum, 1);
	sum->lines = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free);
	sum->listing = g_new0(Listing, 1);
	*sum->listing = (Listing){ .file = path,
				   .module = function->module,
				   .inlined = true,
				   .lines = g_array_new(FALSE, FALSE, sizeof(ListedLine)),
				   .loops = g_ptr_array_new() };
	g_hash_table_insert(files, (gpointer)path, sum);
	return sum;
}

static void add_frame(FileSum *file, guint number, const Charge *charge, bool innermost)
{
	LineSum *line = g_hash_table_lookup(file->lines, &number);

	if (!line) {
		line = g_new0(LineSum, 1);
		line->line.line = number;
		g_hash_table_insert(file->lines, &line->line.line, line);
	}
	if (innermost) {
		tally_add(&line->line.self, charge->self);
		tally_add(&file->listing->self, charge->self);
	}
	if (line->counted != charge)
		tally_add(&line->line.total, charge->self);
	if (file->counted != charge)
		tally_add(&file->listing->total, charge->self);
	line->counted = file->counted = charge;
}

static void add_charge(GHashTable *files, const FunctionView *function, const Charge *charge,
		       bool is_call)
{
	const Function *code = function->code;
	const Location *innermost = placement_find(code, charge->address);

	for (const Location *frame = innermost; frame;
	     frame = function_location(code, frame->caller)) {
		const char *path = function_string(code, frame->file);

		if (!path)
			continue;
		FileSum *file = find_file(files, path, function);

		add_frame(file, frame->line, charge, frame == innermost && !is_call);
		file->listing->inlined &= frame->caller != NO_INDEX;
	}
}

static void add_function(GHashTable *files, const FunctionView *function)
{
	for (guint i = 0; i < function->charges->len; i++)
		add_charge(files, function, &g_array_index(function->charges, Charge, i), false);
	for (guint i = 0; i < function->call_sites->len; i++)
		add_charge(files, function, &g_array_index(function->call_sites, Charge, i), true);
	for (guint i = 0; i < function->code->loops->len; i++) {
		LoopView *loop = &function->loops[i];

		if (loop->total.samples && loop->line)
			g_ptr_array_add(find_file(files, loop->file, function)->listing->loops,
					loop);
	}
}

static gint compare_lines(gconstpointer a, gconstpointer b)
{
	guint left = ((const ListedLine *)a)->line;
	guint right = ((const ListedLine *)b)->line;

	return COMPARE(left, right);
}

static gint compare_listings(gconstpointer a, gconstpointer b)
{
	const Listing *left = *(const Listing *const *)a;
	const Listing *right = *(const Listing *const *)b;

	if (left->inlined != right->inlined)
		return left->inlined - right->inlined;
	gint order = tally_compare(left->total, right->total);
	return order ? order : strcmp(left->file, right->file);
}

static Listing *finish(const FileSum *file)
{
	GHashTableIter lines;
	gpointer line;

	g_hash_table_iter_init(&lines, file->lines);
	while (g_hash_table_iter_next(&lines, NULL, &line))
		g_array_append_val(file->listing->lines, ((LineSum *)line)->line);
	g_array_sort(file->listing->lines, compare_lines);
	return file->listing;
}

GPtrArray *listings_create(const FunctionView *const *functions, guint count)
{
	g_autoptr(GHashTable) files =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, file_sum_destroy);
	GPtrArray *listings = g_ptr_array_new_with_free_func(listing_destroy);
	GHashTableIter iterator;
	gpointer file;

	for (guint i = 0; i < count; i++)
		add_function(files, functions[i]);
	g_hash_table_iter_init(&iterator, files);
	while (g_hash_table_iter_next(&iterator, NULL, &file))
		g_ptr_array_add(listings, finish(file));
	g_ptr_array_sort(listings, compare_listings);
	return listings;
}

bool listing_function_lines(const Listing *listing, const Function *function, guint *first,
			    guint *last)
{
	*first = function->line && !g_strcmp0(function->file, listing->file) ? function->line
									     : G_MAXUINT;
	*last = 0;
	for (guint i = 0; i < function->locations->len; i++) {
		const Location *location = &g_array_index(function->locations, Location, i);

		if (location->caller != NO_INDEX || !location->line ||
		    g_strcmp0(function_string(function, location->file), listing->file) != 0)
			continue;
		*first = MIN(*first, location->line);
		*last = MAX(*last, location->line);
	}
	return *last > 0;
}

const char *listing_why_no_lines(const View *view, const FunctionView *function)
{
	const ModuleRow *module = function->module->row;

	if (module->note)
		return module->note;
	if (module->kind == MODULE_KERNEL)
		return "the kernel's code is not read; perfd stacks shows what calls it";
	if (module->kind != MODULE_FILE)
		return "there is no source for code outside a file";
	if (function->known)
		return "no source lines for this function; rebuild it with -g";
	return view->running ? "this code has not been read yet" : "no function covers this code";
}
