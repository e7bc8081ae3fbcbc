#include "symbolize/functions.h"

#include "base/stub.h"

struct Functions {
	const Pieces *pieces;
	DebugInfo *debug_info;
	GHashTable *by_piece;
	GPtrArray *all;
	GStringChunk *strings;
};

static void function_destroy(gpointer data)
{
	ImageFunction *function = data;

	g_free((gpointer)function->aliases);
	g_free((gpointer)function->ranges);
	g_free(function);
}

Functions *functions_create(const Pieces *pieces, DebugInfo *debug_info)
{
	Functions *functions = g_new0(Functions, 1);

	functions->pieces = pieces;
	functions->debug_info = debug_info;
	functions->by_piece = g_hash_table_new(NULL, NULL);
	functions->all = g_ptr_array_new_with_free_func(function_destroy);
	functions->strings = g_string_chunk_new(4096);
	return functions;
}

void functions_destroy(Functions *functions)
{
	g_hash_table_unref(functions->by_piece);
	g_ptr_array_unref(functions->all);
	g_string_chunk_free(functions->strings);
	g_free(functions);
}

static bool is_fortran_source(const char *source)
{
	static const char *const extensions[] = { ".f",	  ".for", ".f77", ".f90",
						  ".f95", ".f03", ".f08" };
	const char *extension = source ? strrchr(source, '.') : NULL;

	for (gsize i = 0; extension && i < G_N_ELEMENTS(extensions); i++)
		if (g_ascii_strcasecmp(extension, extensions[i]) == 0)
			return true;
	return false;
}

static void name_stub(Functions *functions, const Piece *piece, ImageFunction *function)
{
	const char *target = piece->slot ? pieces_slot_name(functions->pieces, piece->slot) : NULL;
	g_autofree char *symbol = target ? g_strndup(target, strcspn(target, "@")) : NULL;
	g_autofree char *readable = symbol ? demangle(symbol, NULL) : NULL;
	const char *unnamed = piece->slot ? "[ifunc]" : "[lazy binding]";
	g_autofree char *name = g_strconcat(readable ? readable : unnamed, STUB_SUFFIX, NULL);

	function->name = g_string_chunk_insert(functions->strings, name);
	function->linkage_name = symbol ? g_string_chunk_insert(functions->strings, symbol) : NULL;
	function->aliases = g_new0(const char *, 1);
}

static void name_function(Functions *functions, const Piece *piece, ImageFunction *function)
{
	DebugFunction debug = debug_info_find_function(functions->debug_info, piece->range.start);
	g_auto(GStrv) symbols = pieces_list_names(functions->pieces, piece);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	const char **aliases = g_new0(const char *, g_strv_length(symbols) + 1);

	function->name = debug.name;
	function->aliases = aliases;
	function->file = debug.file;
	function->line = debug.line;
	function->producer = debug.producer;
	debug.hints.is_fortran |= is_fortran_source(piece->source);
	for (guint i = 0; symbols[i]; i++) {
		g_autofree char *readable = demangle(symbols[i], &debug.hints);
		char *name = g_string_chunk_insert(functions->strings, readable);

		/* A constructor's two symbols demangle alike. */
		if (!g_hash_table_add(seen, name))
			continue;
		if (i > 0) {
			*aliases++ = name;
			continue;
		}
		function->name = name;
		function->linkage_name = g_string_chunk_insert(functions->strings, symbols[i]);
	}
}

static const Piece *piece_starting_at(const Functions *functions, ElfVaddr address)
{
	const Piece *piece = pieces_find(functions->pieces, address, NULL);

	return piece && piece->range.start.value == address.value ? piece : NULL;
}

/* The piece with the entry of the function that DWARF puts a piece in, or else the piece itself. */
static const Piece *find_whole_by_dwarf(const Functions *functions, const Piece *piece)
{
	g_autoptr(GArray) ranges =
		debug_info_find_ranges(functions->debug_info, piece->range.start);

	if (piece->next_part || ranges->len < 2)
		return piece;

	const Piece *whole = piece_starting_at(functions, g_array_index(ranges, ElfRange, 0).start);
	for (guint i = 1; whole && !whole->whole && !whole->is_stub && i < ranges->len; i++)
		if (g_array_index(ranges, ElfRange, i).start.value == piece->range.start.value)
			return whole;
	return piece;
}

static void claim(Functions *functions, const Piece *piece, ImageFunction *function, GArray *ranges)
{
	if (g_hash_table_contains(functions->by_piece, piece))
		return;
	g_hash_table_insert(functions->by_piece, (gpointer)piece, function);
	g_array_append_val(ranges, piece->range);
}

/* Symbols may be gone, or ambiguous, where DWARF still lists a function's parts. */
static void claim_dwarf_parts(Functions *functions, const Piece *whole, ImageFunction *function,
			      GArray *ranges)
{
	g_autoptr(GArray) listed =
		debug_info_find_ranges(functions->debug_info, whole->range.start);

	if (listed->len < 2 ||
	    piece_starting_at(functions, g_array_index(listed, ElfRange, 0).start) != whole)
		return;
	for (guint i = 1; i < listed->len; i++) {
		const Piece *part =
			piece_starting_at(functions, g_array_index(listed, ElfRange, i).start);

		if (part && !part->whole && !part->next_part && !part->is_stub)
			claim(functions, part, function, ranges);
	}
}

static void make_function(Functions *functions, const Piece *whole)
{
	if (g_hash_table_contains(functions->by_piece, whole))
		return;

	ImageFunction *function = g_new0(ImageFunction, 1);
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(ElfRange));
	for (const Piece *part = whole; part; part = part->next_part)
		claim(functions, part, function, ranges);
	if (whole->is_stub) {
		name_stub(functions, whole, function);
	} else {
		claim_dwarf_parts(functions, whole, function, ranges);
		name_function(functions, whole, function);
	}
	function->entry = whole->range.start;
	function->range_count = ranges->len;
	function->ranges = (const ElfRange *)g_array_free(ranges, FALSE);
	g_ptr_array_add(functions->all, function);
}

const ImageFunction *functions_get(Functions *functions, const Piece *piece)
{
	const ImageFunction *function = g_hash_table_lookup(functions->by_piece, piece);

	if (function)
		return function;
	make_function(functions,
		      piece->whole ? piece->whole : find_whole_by_dwarf(functions, piece));
	/* Damaged DWARF can name a whole that does not claim this piece. */
	make_function(functions, piece);
	return g_hash_table_lookup(functions->by_piece, piece);
}
