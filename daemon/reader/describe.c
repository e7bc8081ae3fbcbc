#include "daemon/reader/describe.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

#include "analyze/statements/statement.h"
#include "daemon/reader/callees.h"
#include "symbolize/demangle.h"

/* Code that no function covers is cut at multiples of this. */
#define MAX_UNNAMED_BYTES (256 << 10)
/* A function past either limit keeps its name, but gets no code, blocks or lines. */
#define MAX_CODE_BYTES (16 << 20)
#define MAX_RANGES 256

struct Describer {
	Image *image;
	char *module;
	Callees *callees;
	GHashTable *outlines; /* By path; NULL where there is no source. */
};

/* Keeps a Function's strings and Locations distinct. */
typedef struct {
	Function *function;
	GHashTable *strings;	   /* -> index + 1 */
	GHashTable *image_strings; /* The same, by address. */
	GHashTable *locations;	   /* -> index + 1 */
} Interner;

Describer *describer_create(Image *image, const char *module)
{
	Describer *describer = g_new(Describer, 1);

	*describer = (Describer){ image, g_strdup(module), callees_create(image),
				  g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							(GDestroyNotify)outline_destroy) };
	return describer;
}

void describer_destroy(Describer *describer)
{
	if (!describer)
		return;
	callees_destroy(describer->callees);
	g_hash_table_unref(describer->outlines);
	g_free(describer->module);
	g_free(describer);
}

static guint hash_location(gconstpointer key)
{
	const Location *location = key;

	return (((guint)location->caller * 1000003 + location->line) * 8191 + location->column) *
		       31 +
	       (guint)location->file;
}

static gboolean equal_locations(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, sizeof(Location)) == 0;
}

static gint intern_string(Interner *interner, const char *text)
{
	if (!text)
		return NO_INDEX;
	GPtrArray *strings = interner->function->strings;
	gint number = GPOINTER_TO_INT(g_hash_table_lookup(interner->strings, text));

	if (!number) {
		char *copy = g_strdup(text);

		g_ptr_array_add(strings, copy);
		number = (gint)strings->len;
		g_hash_table_insert(interner->strings, copy, GINT_TO_POINTER(number));
	}
	return number - 1;
}

/* The image's strings stay where they are, which spares hashing their long text. */
static gint intern_image_string(Interner *interner, const char *text)
{
	gint number = GPOINTER_TO_INT(g_hash_table_lookup(interner->image_strings, text));

	if (!number) {
		number = intern_string(interner, text) + 1;
		g_hash_table_insert(interner->image_strings, (gpointer)text,
				    GINT_TO_POINTER(number));
	}
	return number - 1;
}

static gint intern_location(Interner *interner, const ImageFrame *frame, gint caller)
{
	GArray *locations = interner->function->locations;
	Location location = { intern_image_string(interner, frame->function),
			      intern_image_string(interner, frame->file), frame->line,
			      frame->column, caller };
	gint number = GPOINTER_TO_INT(g_hash_table_lookup(interner->locations, &location));

	if (!number) {
		g_array_append_val(locations, location);
		number = (gint)locations->len;
		g_hash_table_insert(interner->locations, g_memdup2(&location, sizeof(location)),
				    GINT_TO_POINTER(number));
	}
	return number - 1;
}

static bool is_same_frame(const ImageFrame *a, const ImageFrame *b)
{
	return a->function == b->function && a->file == b->file && a->line == b->line &&
	       a->column == b->column;
}

typedef struct {
	ImageFrame frame;
	gint location;
} Link;

/* `chain` holds the Links of the last call, outermost first, most of which the next one shares. */
static gint intern_chain(Interner *interner, const GArray *frames, GArray *chain)
{
	gint location = NO_INDEX;

	for (guint depth = 0; depth < frames->len; depth++) {
		const ImageFrame *frame =
			&g_array_index(frames, ImageFrame, frames->len - 1 - depth);

		if (depth >= chain->len ||
		    !is_same_frame(frame, &g_array_index(chain, Link, depth).frame)) {
			g_array_set_size(chain, depth + 1);
			g_array_index(chain, Link, depth) =
				(Link){ *frame, intern_location(interner, frame, location) };
		}
		location = g_array_index(chain, Link, depth).location;
	}
	return location;
}

static void add_lines(Describer *describer, Interner *interner, ElfRange range)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame));
	g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(Link));
	GArray *lines = interner->function->lines;
	gint64 last = G_MININT64;

	for (ElfVaddr address = range.start; elf_range_contains(range, address);) {
		ElfVaddr next = image_find_frames(describer->image, address, frames);
		Mark mark = { address, NO_INDEX };

		if (frames->len > 1 || g_array_index(frames, ImageFrame, 0).file)
			mark.index = intern_chain(interner, frames, chain);
		if (mark.index != last)
			g_array_append_val(lines, mark);
		last = mark.index;
		if (next.value <= address.value)
			break;
		address = next;
	}
}

static char *name_unnamed(const Describer *describer, ElfVaddr address)
{
	return g_strdup_printf("%s+0x%" PRIx64, describer->module, address.value);
}

static char *name_callee(Describer *describer, FlowCallee callee)
{
	if (callee.is_slot) {
		const char *symbol = image_find_slot_name(describer->image, callee.address);

		return symbol ? demangle(symbol, NULL) : NULL;
	}
	const ImageFunction *found = image_find_function(describer->image, callee.address);

	if (found && found->name)
		return g_strdup(found->name);
	return name_unnamed(describer, found ? found->entry : callee.address);
}

static void add_names(Describer *describer, Function *function, const GArray *calls)
{
	g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) locations =
		g_hash_table_new_full(hash_location, equal_locations, g_free, NULL);
	g_autoptr(GHashTable) image_strings = g_hash_table_new(NULL, NULL);
	Interner interner = { function, strings, image_strings, locations };

	for (guint i = 0; i < function->ranges->len; i++)
		add_lines(describer, &interner, g_array_index(function->ranges, ElfRange, i));
	g_array_sort(function->lines, elf_vaddr_compare);
	if (function->locations->len == 0)
		g_array_set_size(function->lines, 0);
	for (guint i = 0; calls && i < calls->len; i++) {
		const FlowCall *call = &g_array_index(calls, FlowCall, i);
		g_autofree char *name = name_callee(describer, call->callee);
		Mark mark = { call->address, intern_string(&interner, name) };

		if (name)
			g_array_append_val(function->callees, mark);
	}
}

static const guint8 *read_bytes(void *context, ElfVaddr address, gsize *size_bytes)
{
	return image_bytes(((Describer *)context)->image, address, size_bytes);
}

static bool read_pointer(void *context, ElfVaddr slot, ElfVaddr *value)
{
	return image_read_pointer(((Describer *)context)->image, slot, value);
}

static bool callee_returns(void *context, FlowCallee callee)
{
	return callees_may_return(((Describer *)context)->callees, callee);
}

static const Outline *find_outline(void *context, const char *path)
{
	Describer *describer = context;
	void *outline = NULL;

	if (g_hash_table_lookup_extended(describer->outlines, path, NULL, &outline))
		return outline;
	g_autoptr(GBytes) text = image_read_source(describer->image, path);

	if (text)
		outline =
			outline_create(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
	g_hash_table_insert(describer->outlines, g_strdup(path), outline);
	return outline;
}

static guint find_opening(void *context, ElfVaddr address, const char *path, guint line)
{
	return image_find_opening(((Describer *)context)->image, address, path, line);
}

/* Leaves out a range that is empty or overlaps another, as in a damaged file. */
static void add_range(Function *function, ElfRange range)
{
	if (range.size_bytes == 0 || range.start.value + range.size_bytes < range.start.value ||
	    function->ranges->len > MAX_RANGES || function_contains(function, range.start))
		return;
	for (guint i = 0; i < function->ranges->len; i++)
		if (elf_range_contains(range, g_array_index(function->ranges, ElfRange, i).start))
			return;
	g_array_append_val(function->ranges, range);
}

static bool is_within_limits(const Function *function)
{
	guint64 total_bytes = 0;

	for (guint i = 0; i < function->ranges->len; i++)
		total_bytes +=
			MIN(g_array_index(function->ranges, ElfRange, i).size_bytes, G_MAXUINT32);
	return total_bytes <= MAX_CODE_BYTES && function->ranges->len <= MAX_RANGES;
}

/* All of the code, or none. */
static void load_code(Describer *describer, Function *function)
{
	g_byte_array_set_size(function->code, 0);
	if (!is_within_limits(function))
		return;
	for (guint i = 0; i < function->ranges->len; i++) {
		ElfRange range = g_array_index(function->ranges, ElfRange, i);
		gsize size_bytes = 0;
		const guint8 *code = image_bytes(describer->image, range.start, &size_bytes);

		if (!code || size_bytes < range.size_bytes) {
			g_byte_array_set_size(function->code, 0);
			return;
		}
		g_byte_array_append(function->code, code, range.size_bytes);
	}
}

/* Returns the function's FlowCalls. */
static GArray *analyze(Describer *describer, Function *function)
{
	FlowImage image = { describer, read_bytes, read_pointer, callee_returns };

	load_code(describer, function);
	return function->machine == EM_X86_64 ? flow_analyze(function, &image) : NULL;
}

static void add_cold_parts(Describer *describer, Function *function, const ImageFunction *found,
			   const GArray *calls)
{
	for (guint i = 0; i < calls->len; i++) {
		const FlowCall *call = &g_array_index(calls, FlowCall, i);

		if (!call->is_jump || call->callee.is_slot)
			continue;
		const ImageFunction *part =
			image_find_function(describer->image, call->callee.address);

		if (part && callees_find_hot_part(describer->callees, part) == found)
			add_range(function, part->ranges[0]);
	}
}

static Function *describe_function(Describer *describer, const ImageFunction *found)
{
	Function *function = function_create();

	function->name =
		found->name ? g_strdup(found->name) : name_unnamed(describer, found->entry);
	function->linkage_name = g_strdup(found->linkage_name);
	if (found->aliases) {
		g_strfreev(function->aliases);
		function->aliases = g_strdupv((GStrv)found->aliases);
	}
	function->file = g_strdup(found->file);
	function->line = found->line;
	function->producer = g_strdup(found->producer);
	function->machine = image_machine(describer->image);
	function->entry = found->entry;
	for (guint i = 0; i < found->range_count; i++)
		add_range(function, found->ranges[i]);

	guint range_count = function->ranges->len;
	g_autoptr(GArray) calls = analyze(describer, function);

	if (calls)
		add_cold_parts(describer, function, found, calls);
	if (function->ranges->len > range_count) {
		g_array_unref(calls);
		calls = analyze(describer, function);
	}
	if (is_within_limits(function))
		add_names(describer, function, calls);
	statements_find(function, &(StatementEvidence){ describer, find_outline, find_opening });
	return function;
}

static bool is_uncovered(Describer *describer, guint64 address)
{
	gsize size_bytes = 0;

	return image_holds_code(describer->image, (ElfVaddr){ address }) &&
	       image_bytes(describer->image, (ElfVaddr){ address }, &size_bytes) && size_bytes &&
	       !image_find_function(describer->image, (ElfVaddr){ address });
}

/* The code between two functions. */
static Function *describe_gap(Describer *describer, ElfVaddr address)
{
	guint64 start = address.value;
	guint64 end = address.value + 1;

	if (!is_uncovered(describer, start))
		return NULL;
	while (start % MAX_UNNAMED_BYTES && is_uncovered(describer, start - 1))
		start--;
	while (end % MAX_UNNAMED_BYTES && is_uncovered(describer, end))
		end++;
	ElfRange range = { { start }, end - start };

	return describe_function(
		describer,
		&(ImageFunction){ .entry = range.start, .ranges = &range, .range_count = 1 });
}

/* If the code is a cold part, the function that it belongs to. */
static Function *describe_hot_part(Describer *describer, const ImageFunction *part,
				   ElfVaddr address)
{
	const ImageFunction *hot = callees_find_hot_part(describer->callees, part);
	g_autoptr(Function) whole = hot ? describe_function(describer, hot) : NULL;

	return whole && function_contains(whole, address) ? g_steal_pointer(&whole) : NULL;
}

static bool jumps_out(const Function *function)
{
	for (guint i = 0; i < function->blocks->len; i++)
		if (function_block(function, i)->flags & BLOCK_TAIL_CALLS)
			return true;
	return false;
}

Function *describer_describe(Describer *describer, ElfVaddr address)
{
	const ImageFunction *found = image_find_function(describer->image, address);

	if (!found)
		return describe_gap(describer, address);
	g_autoptr(Function) function = describe_function(describer, found);
	Function *whole = jumps_out(function) ? describe_hot_part(describer, found, address) : NULL;

	return whole ? whole : g_steal_pointer(&function);
}
