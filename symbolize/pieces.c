#include "symbolize/pieces.h"

#include "base/compare.h"
#include "symbolize/eh_frame.h"
#include "symbolize/plt.h"
#include "symbolize/range_map.h"
#include "symbolize/symbol_table.h"

typedef struct {
	Symbol symbol;
	const char *source; /* The STT_FILE entry above a local symbol. */
	guint source_number;
	guint number; /* In its table. */
} CodeSymbol;

struct Pieces {
	const ElfFile *file;
	GArray *symbols; /* By address, the best name first. */
	GArray *list;
	RangeMap *map;
};

static CodeSymbol *symbol_at(const Pieces *pieces, guint index)
{
	return &g_array_index(pieces->symbols, CodeSymbol, index);
}

static Piece *piece_at(const Pieces *pieces, guint index)
{
	return index < pieces->list->len ? &g_array_index(pieces->list, Piece, index) : NULL;
}

static bool names_code(const Pieces *pieces, const Symbol *symbol)
{
	/* `$x` and `$d` mark code and data on Arm; `.L` labels are the assembler's own. */
	bool is_label = symbol->type == STT_NOTYPE && symbol->name[0] != '$' &&
			!g_str_has_prefix(symbol->name, ".L");

	return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || is_label) &&
	       symbol->is_defined && *symbol->name &&
	       elf_file_code_end(pieces->file, symbol->elf_vaddr) != 0;
}

static void collect_symbols(Pieces *pieces, const ElfFile *file, guint32 section_type)
{
	if (!file)
		return;

	SymbolTable table = symbol_table_of_type(file, section_type);
	CodeSymbol local = { 0 };
	for (guint i = 1; symbol_table_get(&table, i, &local.symbol); i++) {
		local.number = i;
		if (local.symbol.type == STT_FILE) {
			local.source = local.symbol.name;
			local.source_number = i;
		} else if (names_code(pieces, &local.symbol)) {
			CodeSymbol global = { .symbol = local.symbol };

			g_array_append_vals(pieces->symbols,
					    local.symbol.binding == STB_LOCAL ? &local : &global,
					    1);
		}
	}
}

static void collect_go_functions(Pieces *pieces, const GoTable *table)
{
	GoFunction function;

	for (guint i = 0; i < go_table_count(table); i++) {
		if (!go_table_get(table, i, &function))
			continue;
		CodeSymbol found = { .symbol = { function.name, function.range.start.value,
						 function.range.size_bytes, STT_FUNC, STB_GLOBAL,
						 true } };

		if (names_code(pieces, &found.symbol))
			g_array_append_val(pieces->symbols, found);
	}
}

static int compare_symbols(const void *left, const void *right)
{
	const Symbol *a = &((const CodeSymbol *)left)->symbol;
	const Symbol *b = &((const CodeSymbol *)right)->symbol;

	if (a->elf_vaddr != b->elf_vaddr)
		return a->elf_vaddr < b->elf_vaddr ? -1 : 1;
	return symbol_compare_names(a, b);
}

static int compare_pieces(const void *left, const void *right)
{
	uint64_t a = ((const Piece *)left)->range.start.value;
	uint64_t b = ((const Piece *)right)->range.start.value;

	return COMPARE(a, b);
}

/* Makes additions visible to pieces_find. Of two pieces that overlap, the later start wins. */
static void reindex(Pieces *pieces)
{
	g_array_sort(pieces->list, compare_pieces);
	range_map_destroy(pieces->map);
	pieces->map = range_map_create();
	for (guint i = 0; i < pieces->list->len; i++) {
		ElfRange range = piece_at(pieces, i)->range;

		range_map_add(pieces->map, range.start.value, range.start.value + range.size_bytes,
			      i);
	}
}

/* Adds the range, cut at the end of its section, unless stronger evidence covers its start. */
static void add_range(Pieces *pieces, ElfRange range, bool stop_at_next_piece)
{
	uint64_t code_end = elf_file_code_end(pieces->file, range.start.value);
	uint64_t gap_end = code_end;

	if (code_end == 0 || pieces_find(pieces, range.start, &gap_end))
		return;

	uint64_t room_bytes = (stop_at_next_piece ? gap_end : code_end) - range.start.value;
	Piece piece = { .range = { range.start, MIN(range.size_bytes, room_bytes) } };
	g_array_append_val(pieces->list, piece);
}

static void add_stubs(Pieces *pieces, ElfFile *file, const Slots *slots)
{
	g_autoptr(GArray) stubs = plt_list_stubs(file, slots);

	for (guint i = 0; i < stubs->len; i++) {
		const PltStub *stub = &g_array_index(stubs, PltStub, i);
		Piece piece = { .range = stub->range, .is_stub = true, .slot = stub->slot };

		g_array_append_val(pieces->list, piece);
	}
	reindex(pieces);
}

static void add_sized_symbols(Pieces *pieces)
{
	for (guint i = 0; i < pieces->symbols->len;) {
		ElfRange range = { .start = { symbol_at(pieces, i)->symbol.elf_vaddr } };

		for (; i < pieces->symbols->len &&
		       symbol_at(pieces, i)->symbol.elf_vaddr == range.start.value;
		     i++)
			range.size_bytes =
				MAX(range.size_bytes, symbol_at(pieces, i)->symbol.size_bytes);
		if (range.size_bytes > 0)
			add_range(pieces, range, false);
	}
	reindex(pieces);
}

static void add_unwind_entries(Pieces *pieces, ElfFile *file)
{
	g_autoptr(GArray) entries = eh_frame_list_entries(file, false);

	for (guint i = 0; i < entries->len; i++)
		add_range(pieces, g_array_index(entries, FrameEntry, i).range, true);
	reindex(pieces);
}

static bool is_local_label(const Symbol *symbol)
{
	return symbol->type == STT_NOTYPE && symbol->binding == STB_LOCAL;
}

/* Assembly often gives no size. Such a function runs up to the next one. */
static void add_unsized_symbols(Pieces *pieces)
{
	uint64_t next_vaddr = UINT64_MAX;

	for (guint i = pieces->symbols->len; i-- > 0;) {
		const Symbol *symbol = &symbol_at(pieces, i)->symbol;

		if (is_local_label(symbol) || symbol->elf_vaddr == next_vaddr)
			continue;
		add_range(pieces,
			  (ElfRange){ { symbol->elf_vaddr }, next_vaddr - symbol->elf_vaddr },
			  true);
		next_vaddr = symbol->elf_vaddr;
	}
	reindex(pieces);
}

/* A local label is mostly a branch target, so only the first in a gap starts a function. */
static void add_local_labels(Pieces *pieces)
{
	uint64_t covered_to = 0;

	for (guint i = 0; i < pieces->symbols->len; i++) {
		ElfVaddr start = { symbol_at(pieces, i)->symbol.elf_vaddr };

		if (start.value < covered_to)
			continue;
		covered_to = elf_file_code_end(pieces->file, start.value);
		if (!pieces_find(pieces, start, &covered_to))
			add_range(pieces, (ElfRange){ start, covered_to - start.value }, true);
	}
	reindex(pieces);
}

/* A signal trampoline's unwind entry begins a byte early, for unwinders that step back from a
 * return address. */
static bool starts_piece(const Pieces *pieces, const Piece *piece, ElfVaddr address)
{
	if (piece->symbol_count)
		return symbol_at(pieces, piece->first_symbol)->symbol.elf_vaddr == address.value;
	return address.value - piece->range.start.value <= 1;
}

static void attach_symbols(Pieces *pieces)
{
	for (guint i = 0; i < pieces->symbols->len; i++) {
		const CodeSymbol *symbol = symbol_at(pieces, i);
		ElfVaddr address = { symbol->symbol.elf_vaddr };
		Piece *piece = (Piece *)pieces_find(pieces, address, NULL);

		if (!piece || piece->is_stub || !starts_piece(pieces, piece, address))
			continue;
		if (piece->symbol_count++ == 0) {
			piece->first_symbol = i;
			piece->source = symbol->source;
		}
	}
}

/* The length of `f` in gcc's `f.cold` and `f.cold.1` or clang's `f.__part.1`, else 0. */
static gsize whole_name_length(const char *name)
{
	static const char *const suffixes[] = { ".cold", ".__part", ".eh" };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++) {
			if (!g_str_has_prefix(dot, suffixes[i]))
				continue;
			const char *rest = dot + strlen(suffixes[i]);
			if (rest[strspn(rest, ".0123456789")] == '\0')
				return dot - name;
		}
	}
	return 0;
}

/* Static functions of several files can share a name. These are the places in which to look for
 * a part's function, the surest first. */
typedef enum {
	NEAR_ENTRY, /* The entry just above: `strip -g` leaves no other sign of the file. */
	NEAR_FILE,
	NEAR_GLOBAL,
	NEAR_ANYWHERE, /* Linkers make hidden functions local, and move them. */
	NEARNESS_COUNT,
} Nearness;

static char *whole_key(Nearness nearness, const CodeSymbol *symbol, bool is_part)
{
	const char *name = symbol->symbol.name;
	guint places[NEARNESS_COUNT] = {
		[NEAR_ENTRY] = symbol->number - is_part,
		[NEAR_FILE] = symbol->source_number,
		[NEAR_GLOBAL] = is_part || symbol->symbol.binding != STB_LOCAL,
	};

	return g_strdup_printf("%d/%u/%.*s", nearness, places[nearness],
			       (int)(is_part ? whole_name_length(name) : strlen(name)), name);
}

/* A key that fits two pieces leads to NULL. */
static GHashTable *index_wholes(const Pieces *pieces, GHashTable *wanted)
{
	GHashTable *wholes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < pieces->symbols->len; i++) {
		const CodeSymbol *whole = symbol_at(pieces, i);

		if (!g_hash_table_contains(wanted, whole->symbol.name))
			continue;
		gpointer piece =
			(gpointer)pieces_find(pieces, (ElfVaddr){ whole->symbol.elf_vaddr }, NULL);
		for (Nearness nearness = 0; nearness < NEARNESS_COUNT; nearness++) {
			char *key = whole_key(nearness, whole, false);
			gpointer other = NULL;
			bool is_taken = g_hash_table_lookup_extended(wholes, key, NULL, &other);

			g_hash_table_insert(wholes, key, is_taken && other != piece ? NULL : piece);
		}
	}
	return wholes;
}

static Piece *find_whole(GHashTable *wholes, const CodeSymbol *part)
{
	gpointer whole = NULL;

	for (Nearness nearness = 0; nearness < NEARNESS_COUNT; nearness++) {
		g_autofree char *key = whole_key(nearness, part, true);

		if (g_hash_table_lookup_extended(wholes, key, NULL, &whole))
			return whole;
	}
	return NULL;
}

static void join_parts(Pieces *pieces)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) parts = g_ptr_array_new();

	for (guint i = 0; i < pieces->list->len; i++) {
		Piece *piece = piece_at(pieces, i);
		const char *name = piece->symbol_count
					   ? symbol_at(pieces, piece->first_symbol)->symbol.name
					   : "";
		gsize length = whole_name_length(name);

		if (length > 0) {
			g_hash_table_add(wanted, g_strndup(name, length));
			g_ptr_array_add(parts, piece);
		}
	}
	if (parts->len == 0)
		return;

	g_autoptr(GHashTable) wholes = index_wholes(pieces, wanted);
	for (guint i = parts->len; i-- > 0;) {
		Piece *part = parts->pdata[i];
		Piece *whole = find_whole(wholes, symbol_at(pieces, part->first_symbol));

		if (!whole || whole == part || whole->whole || part->next_part)
			continue;
		part->whole = whole;
		part->next_part = whole->next_part;
		whole->next_part = part;
	}
}

Pieces *pieces_create(ElfFile *file, const DebugFiles *debug_files, const Slots *slots,
		      const GoTable *go_table)
{
	Pieces *pieces = g_new0(Pieces, 1);

	pieces->file = file;
	pieces->symbols = g_array_new(FALSE, FALSE, sizeof(CodeSymbol));
	pieces->list = g_array_new(FALSE, FALSE, sizeof(Piece));
	pieces->map = range_map_create();

	collect_symbols(pieces, file, SHT_SYMTAB);
	if (pieces->symbols->len == 0)
		collect_symbols(pieces, debug_files->separate, SHT_SYMTAB);
	if (pieces->symbols->len == 0)
		collect_symbols(pieces, debug_files->mini, SHT_SYMTAB);
	if (pieces->symbols->len == 0)
		collect_go_functions(pieces, go_table);
	/* A full table may have been thinned, so the exported names always join it. */
	collect_symbols(pieces, file, SHT_DYNSYM);
	g_array_sort(pieces->symbols, compare_symbols);

	add_stubs(pieces, file, slots);
	add_sized_symbols(pieces);
	add_unwind_entries(pieces, file);
	add_unsized_symbols(pieces);
	add_local_labels(pieces);
	attach_symbols(pieces);
	join_parts(pieces);
	return pieces;
}

void pieces_destroy(Pieces *pieces)
{
	g_array_unref(pieces->symbols);
	g_array_unref(pieces->list);
	range_map_destroy(pieces->map);
	g_free(pieces);
}

const Piece *pieces_get(const Pieces *pieces, guint index)
{
	return piece_at(pieces, index);
}

const Piece *pieces_find(const Pieces *pieces, ElfVaddr address, uint64_t *limit)
{
	return piece_at(pieces, range_map_find(pieces->map, address.value, limit));
}

GStrv pieces_list_names(const Pieces *pieces, const Piece *piece)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GStrv names = g_new0(char *, piece->symbol_count + 1);
	guint count = 0;

	for (guint i = 0; i < piece->symbol_count; i++) {
		const char *versioned = symbol_at(pieces, piece->first_symbol + i)->symbol.name;
		g_autofree char *name = g_strndup(versioned, strcspn(versioned + 1, "@") + 1);

		if (g_hash_table_contains(seen, name))
			continue;
		g_hash_table_add(seen, name);
		names[count++] = g_steal_pointer(&name);
	}
	return names;
}

static const char *find_ifunc_name(const Pieces *pieces, ElfVaddr resolver)
{
	const Piece *piece = pieces_find(pieces, resolver, NULL);

	if (!piece || piece->symbol_count == 0 || piece->range.start.value != resolver.value)
		return NULL;
	for (guint i = 0; i < piece->symbol_count; i++) {
		const Symbol *symbol = &symbol_at(pieces, piece->first_symbol + i)->symbol;

		if (symbol->type == STT_GNU_IFUNC)
			return symbol->name;
	}
	return symbol_at(pieces, piece->first_symbol)->symbol.name;
}

const char *pieces_slot_name(const Pieces *pieces, const Slot *slot)
{
	return slot->name || !slot->is_ifunc ? slot->name : find_ifunc_name(pieces, slot->target);
}

const char *pieces_symbol(const Pieces *pieces, const Piece *piece)
{
	if (piece->slot)
		return pieces_slot_name(pieces, piece->slot);
	if (piece->whole)
		piece = piece->whole;
	return piece->symbol_count ? symbol_at(pieces, piece->first_symbol)->symbol.name : NULL;
}
