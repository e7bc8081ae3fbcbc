/* The data of one function's source and assembly. Rows are arrays, since there are so many. */
#include "cli/export/html/data.h"
#include "cli/view/source/assembly.h"
#include "cli/view/source/listing.h"

/* Of a longer function, only the blocks and innermost loops that have time are kept. */
#define MAX_WHOLE_INSTRUCTIONS 2000
#define MAX_INSTRUCTIONS 5000
/* Of longer source, only the lines around those that have time. */
#define MAX_WHOLE_LINES 1000
#define CONTEXT_LINES 3
#define MAX_LINE_BYTES 400

typedef struct {
	const View *view;
	const FunctionView *function;
	json_t *files;
	GHashTable *file_numbers; /* By path, from 1. */
	json_t *places;
	guint *place_numbers; /* By Location, from 1. */
} Conversion;

static json_t *convert_share(const View *view, Tally tally)
{
	return tally.weight ? json_from_share(view, tally) : json_integer(0);
}

static json_t *find_file(Conversion *conversion, const char *path)
{
	if (!path)
		return json_null();
	gsize number = GPOINTER_TO_SIZE(g_hash_table_lookup(conversion->file_numbers, path));

	if (!number) {
		json_array_append_new(
			conversion->files,
			json_pack("{so sn s[]}", "path", json_from_bytes(path), "note", "lines"));
		number = json_array_size(conversion->files);
		g_hash_table_insert(conversion->file_numbers, (gpointer)path,
				    GSIZE_TO_POINTER(number));
	}
	return json_integer((json_int_t)number - 1);
}

/* Adds the frames of an inline chain that are new, each of which names the next as its caller. */
static json_t *find_place(Conversion *conversion, const Location *innermost)
{
	const Function *code = conversion->function->code;
	const Location *first = function_location(code, innermost ? 0 : NO_INDEX);
	guint *numbers = conversion->place_numbers;

	for (const Location *at = innermost; at && !numbers[at - first];
	     at = function_location(code, at->caller)) {
		guint own = numbers[at - first] = json_array_size(conversion->places) + 1;
		json_t *caller =
			at->caller == NO_INDEX
				? json_null()
				: json_integer(numbers[at->caller] ? numbers[at->caller] - 1 : own);

		json_array_append_new(
			conversion->places,
			json_pack("[oIo]", find_file(conversion, function_string(code, at->file)),
				  (json_int_t)at->line, caller));
	}
	return innermost ? json_integer(numbers[innermost - first] - 1) : json_null();
}

typedef enum {
	KEEP_ALL,
	KEEP_HOT_LOOPS,
	KEEP_HOT_BLOCKS,
	KEEP_HOT_INSTRUCTIONS,
} Keep;

/* The index just past the rows of the block that begins at `first`. */
static guint find_block_end(const GArray *rows, guint first, bool *has_time)
{
	const Block *block = g_array_index(rows, AssemblyRow, first).block;
	guint end = first;

	for (; end < rows->len && g_array_index(rows, AssemblyRow, end).block == block; end++)
		*has_time |= g_array_index(rows, AssemblyRow, end).total.samples > 0;
	return end;
}

/* Fills `kept`, which has an element for each row, and returns how many are. */
static guint choose_rows(const FunctionView *function, const GArray *rows, Keep keep, bool *kept)
{
	guint count = 0;

	for (guint i = 0; i < rows->len;) {
		const Block *block = g_array_index(rows, AssemblyRow, i).block;
		const LoopView *loop = block ? function_view_loop_of(function, block) : NULL;
		bool in_hot_loop = loop && loop_view_is_innermost(loop) && loop->self.samples;
		bool is_hot = keep == KEEP_ALL || (keep == KEEP_HOT_LOOPS && in_hot_loop);

		for (guint end = find_block_end(rows, i, &is_hot); i < end; i++) {
			kept[i] = keep == KEEP_HOT_INSTRUCTIONS
					  ? g_array_index(rows, AssemblyRow, i).total.samples > 0
					  : is_hot;
			count += kept[i];
		}
	}
	return count;
}

static json_t *convert_row(Conversion *conversion, const AssemblyRow *row, bool follows_gap)
{
	const FunctionView *function = conversion->function;
	g_autofree char *text = assembly_row_text(function, row);

	return json_pack(
		"[oooooob]", json_from_address(row->address), json_from_bytes(text),
		find_place(conversion, row->location),
		json_from_loop_id(row->block ? function_view_loop_of(function, row->block) : NULL),
		convert_share(conversion->view, row->self),
		convert_share(conversion->view, row->total), follows_gap);
}

static json_t *convert_instructions(Conversion *conversion, guint *room)
{
	g_autoptr(GArray) rows = assembly_create(conversion->function);
	g_autofree bool *kept = g_new0(bool, rows->len);
	Keep keep = rows->len <= MAX_WHOLE_INSTRUCTIONS ? KEEP_ALL : KEEP_HOT_LOOPS;
	json_t *list = json_array();

	while (choose_rows(conversion->function, rows, keep, kept) > MIN(*room, MAX_INSTRUCTIONS) &&
	       keep < KEEP_HOT_INSTRUCTIONS)
		keep++;
	for (guint i = 0; i < rows->len; i++)
		if (kept[i])
			json_array_append_new(
				list, convert_row(conversion, &g_array_index(rows, AssemblyRow, i),
						  i > 0 && !kept[i - 1]));
	*room -= MIN(*room, json_array_size(list));
	return list;
}

static void append_line(json_t *lines, const View *view, const SourceFile *source, ListedLine line)
{
	const char *text = source ? source_file_line(source, line.line) : NULL;
	g_autofree char *start = text ? g_strndup(text, MAX_LINE_BYTES) : NULL;

	json_array_append_new(
		lines, json_pack("[Iooo]", (json_int_t)line.line, convert_share(view, line.self),
				 convert_share(view, line.total), json_from_bytes(start)));
}

/* The lines that have time and, where there is text, their context and the function's own. */
static void append_lines(json_t *lines, const Conversion *conversion, const Listing *listing,
			 const SourceFile *source)
{
	const ListedLine *timed = (const ListedLine *)listing->lines->data;
	guint count = listing->lines->len;
	guint64 end = source ? source_file_line_count(source) : 0;
	guint first = 0;
	guint last = 0;
	guint next = 0;

	if (!listing_function_lines(listing, conversion->function->code, &first, &last) ||
	    last - first > MAX_WHOLE_LINES)
		first = last = 0;
	for (guint64 line = 0; line <= end; line++) {
		bool precedes = next < count && line + CONTEXT_LINES >= timed[next].line;
		bool follows = next > 0 && timed[next - 1].line &&
			       line <= timed[next - 1].line + CONTEXT_LINES;

		if (next < count && timed[next].line == line)
			append_line(lines, conversion->view, source, timed[next++]);
		else if (line && (precedes || follows || (first <= line && line <= last)))
			append_line(lines, conversion->view, source, (ListedLine){ .line = line });
	}
	for (; next < count; next++)
		append_line(lines, conversion->view, source, timed[next]);
}

static void convert_listing(Conversion *conversion, const Listing *listing, Sources *sources,
			    GHashTable *quoted_files)
{
	g_autoptr(json_t) index = find_file(conversion, listing->file);
	json_t *file = json_array_get(conversion->files, json_integer_value(index));
	const SourceFile *source = sources ? sources_find(sources, listing->file) : NULL;
	g_autofree char *note = source ? source_file_note(source, listing->module->row)
				       : g_strdup("This page was written with --no-source.");

	if (source && source_file_line_count(source))
		g_hash_table_add(quoted_files, (gpointer)listing->file);
	json_put(file, "note", json_from_bytes(note));
	append_lines(json_object_get(file, "lines"), conversion, listing, source);
}

static json_t *convert_loops(Conversion *conversion)
{
	const FunctionView *function = conversion->function;
	json_t *list = json_array();

	for (guint i = 0; i < function->code->loops->len; i++) {
		const LoopView *loop = &function->loops[i];

		json_array_append_new(
			list, json_pack("{so so so sI sI}", "id", json_from_loop_id(loop), "parent",
					json_from_loop_id(loop->parent), "file",
					find_file(conversion, loop->line ? loop->file : NULL),
					"first_line", (json_int_t)loop->first_line, "last_line",
					(json_int_t)loop->last_line));
	}
	return list;
}

json_t *html_convert_code(const View *view, const FunctionView *function, Sources *sources,
			  guint *room, GHashTable *quoted_files)
{
	g_autoptr(GPtrArray) listings = listings_create(&function, 1);
	g_autoptr(GHashTable) file_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree guint *place_numbers = g_new0(guint, function->code->locations->len);
	Conversion conversion = { view,		function,     json_array(),
				  file_numbers, json_array(), place_numbers };
	json_t *object = json_object();

	for (guint i = 0; i < listings->len; i++)
		convert_listing(&conversion, g_ptr_array_index(listings, i), sources, quoted_files);
	json_put(object, "instructions", convert_instructions(&conversion, room));
	json_put(object, "loops", convert_loops(&conversion));
	json_put(object, "files", conversion.files);
	json_put(object, "places", conversion.places);
	return object;
}
