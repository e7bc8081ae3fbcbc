#include "symbolize/scopes.h"

#include "symbolize/die.h"
#include "symbolize/range_map.h"

/* Bounds the stack, and the time that libdw spends skipping children. */
#define MAX_DEPTH 512

struct Scopes {
	const SplitUnit *split;
	const ElfFile *code;
	bool types_hold_functions;
	GArray *list;
	RangeMap *map;
};

void scopes_read_ranges(const Scopes *scopes, Dwarf_Die *die, GArray *ranges)
{
	guint live_count = 0;

	g_array_set_size(ranges, 0);
	if (scopes->split)
		split_unit_append_ranges(scopes->split, die, ranges);
	else
		die_append_ranges(die, ranges);
	for (guint i = 0; i < ranges->len; i++) {
		ElfRange range = g_array_index(ranges, ElfRange, i);

		if (elf_file_code_end(scopes->code, range.start.value) != 0)
			g_array_index(ranges, ElfRange, live_count++) = range;
	}
	g_array_set_size(ranges, live_count);
}

/* Returns the new scope's index, or RANGE_MAP_NONE for a function with no live code. An inlined
 * call with none is kept, since calls inlined into it may have some. */
static guint add_scope(Scopes *scopes, Dwarf_Die *die, guint caller, GArray *ranges)
{
	Scope scope = { *die, caller };

	scopes_read_ranges(scopes, die, ranges);
	if (ranges->len == 0 && caller == RANGE_MAP_NONE)
		return RANGE_MAP_NONE;
	for (guint i = 0; i < ranges->len; i++) {
		ElfRange range = g_array_index(ranges, ElfRange, i);

		range_map_add(scopes->map, range.start.value, range.start.value + range.size_bytes,
			      scopes->list->len);
	}
	g_array_append_val(scopes->list, scope);
	return scopes->list->len - 1;
}

/* Lambdas, OpenMP regions and Fortran's contained procedures are children of another function,
 * even of one with no code, though they lie outside its range. */
static void add_children(Scopes *scopes, Dwarf_Die *parent, guint enclosing, guint depth,
			 GArray *ranges)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			add_children(scopes, &die, add_scope(scopes, &die, RANGE_MAP_NONE, ranges),
				     depth + 1, ranges);
			break;
		case DW_TAG_inlined_subroutine:
			if (enclosing != RANGE_MAP_NONE)
				add_children(scopes, &die,
					     add_scope(scopes, &die, enclosing, ranges), depth + 1,
					     ranges);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
			add_children(scopes, &die, enclosing, depth + 1, ranges);
			break;
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			if (scopes->types_hold_functions)
				add_children(scopes, &die, enclosing, depth + 1, ranges);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* Most entries of a C unit are the members of its types, so skipping them saves much. */
static bool is_c(Dwarf_Die *root)
{
	uint64_t language = die_number(root, DW_AT_language);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

Scopes *scopes_create(Dwarf_Die root, const SplitUnit *split, const ElfFile *code)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(ElfRange));
	Scopes *scopes = g_new0(Scopes, 1);

	scopes->split = split;
	scopes->code = code;
	scopes->types_hold_functions = !is_c(&root);
	scopes->list = g_array_new(FALSE, FALSE, sizeof(Scope));
	scopes->map = range_map_create();
	add_children(scopes, &root, RANGE_MAP_NONE, 0, ranges);
	return scopes;
}

void scopes_destroy(Scopes *scopes)
{
	g_array_unref(scopes->list);
	range_map_destroy(scopes->map);
	g_free(scopes);
}

Scope *scopes_get(const Scopes *scopes, guint index)
{
	return index < scopes->list->len ? &g_array_index(scopes->list, Scope, index) : NULL;
}

Scope *scopes_find(const Scopes *scopes, ElfVaddr address, uint64_t *limit)
{
	return scopes_get(scopes, range_map_find(scopes->map, address.value, limit));
}
