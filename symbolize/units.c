#include "symbolize/units.h"

#include "symbolize/die.h"
#include "symbolize/range_map.h"
#include "symbolize/root.h"

struct Unit {
	Units *owner;
	Dwarf_Die die; /* For a split unit, the skeleton. */
	const char *compile_folder;

	/* Each is NULL until it is needed. */
	LineTable *lines;
	GHashTable *files; /* Number -> SourceFile. */
	Scopes *scopes;
	SplitUnit *split;
	bool was_split_sought;
};

struct Units {
	const DebugFiles *files;
	DwarfView *view;
	DwarfView *shared_view;
	GHashTable *by_cu; /* Owns the units. */
	GPtrArray *with_code;
	RangeMap *by_address;
	GStringChunk *paths;
	GHashTable *tidy_paths; /* By the recorded one, interned. */
	Unit *first_skeleton;
	const char *missing_split_file;
};

static void unit_destroy(gpointer data)
{
	Unit *unit = data;

	g_clear_pointer(&unit->lines, line_table_destroy);
	g_clear_pointer(&unit->files, g_hash_table_unref);
	g_clear_pointer(&unit->scopes, scopes_destroy);
	g_clear_pointer(&unit->split, split_unit_destroy);
	g_free(unit);
}

static Unit *add_unit(Units *units, Dwarf_Die die)
{
	Unit *unit = g_new0(Unit, 1);

	unit->owner = units;
	unit->die = die;
	unit->compile_folder = die_string(&die, DW_AT_comp_dir);
	g_hash_table_insert(units->by_cu, die.cu, unit);
	return unit;
}

static void index_units(Units *units)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(ElfRange));
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	/* Asking for the sub-entry would make libdw open .dwo files itself. */
	while (dwarf_get_units(dwarf_view_handle(units->view), cu, &cu, NULL, NULL, &die, NULL) ==
	       0) {
		if (!die.cu ||
		    !(dwarf_hasattr(&die, DW_AT_ranges) || dwarf_hasattr(&die, DW_AT_high_pc)))
			continue;
		Unit *unit = add_unit(units, die);
		g_ptr_array_add(units->with_code, unit);
		if (!units->first_skeleton && split_unit_name(&die))
			units->first_skeleton = unit;
	}

	/* Where units claim the same code, the linker kept the copy of the first. */
	for (guint i = units->with_code->len; i-- > 0;) {
		g_array_set_size(ranges, 0);
		die_append_ranges(&((Unit *)units->with_code->pdata[i])->die, ranges);
		for (guint j = 0; j < ranges->len; j++) {
			ElfRange range = g_array_index(ranges, ElfRange, j);

			if (elf_file_code_end(units->files->file, range.start.value) != 0)
				range_map_add(units->by_address, range.start.value,
					      range.start.value + range.size_bytes, i);
		}
	}
}

static DwarfView *open_view(ElfFile *file)
{
	if (!file)
		return NULL;

	DwarfSections sections = dwarf_sections_read(file, false);
	/* A dwz file may hold only strings, which libdw would not take for DWARF. */
	if (!sections.of[DWARF_INFO].data && !sections.of[DWARF_LINE].data)
		sections.of[DWARF_LINE] = (Bytes){ (const guint8 *)"", 1 };
	return dwarf_view_create(&sections);
}

Units *units_create(const DebugFiles *files)
{
	Units *units = g_new0(Units, 1);

	units->files = files;
	units->by_cu = g_hash_table_new_full(NULL, NULL, NULL, unit_destroy);
	units->with_code = g_ptr_array_new();
	units->by_address = range_map_create();
	units->paths = g_string_chunk_new(4096);
	units->tidy_paths = g_hash_table_new(NULL, NULL);
	units->view = open_view(debug_files_dwarf(files));
	if (!units->view)
		return units;
	units->shared_view = open_view(files->shared);
	if (units->shared_view)
		dwarf_setalt(dwarf_view_handle(units->view), dwarf_view_handle(units->shared_view));
	index_units(units);
	return units;
}

void units_destroy(Units *units)
{
	g_hash_table_unref(units->by_cu);
	g_ptr_array_unref(units->with_code);
	range_map_destroy(units->by_address);
	g_string_chunk_free(units->paths);
	g_hash_table_unref(units->tidy_paths);
	g_clear_pointer(&units->view, dwarf_view_destroy);
	g_clear_pointer(&units->shared_view, dwarf_view_destroy);
	g_free(units);
}

bool units_are_empty(const Units *units)
{
	return units->with_code->len == 0;
}

const char *units_missing_split_file(Units *units)
{
	if (units->first_skeleton)
		unit_root(units->first_skeleton);
	return units->missing_split_file;
}

Unit *units_find(Units *units, ElfVaddr address, uint64_t *limit)
{
	guint index = range_map_find(units->by_address, address.value, limit);

	return index == RANGE_MAP_NONE ? NULL : units->with_code->pdata[index];
}

static bool is_in_view(Dwarf_CU *cu, const DwarfView *view)
{
	return view && dwarf_cu_getdwarf(cu) == dwarf_view_handle(view);
}

Unit *unit_resolve(Unit *referrer, Dwarf_CU *cu)
{
	Units *units = referrer->owner;
	Unit *unit = g_hash_table_lookup(units->by_cu, cu);
	Dwarf_Die die;

	if (unit)
		return unit;
	/* A split unit numbers its files as its skeleton does. */
	if ((!is_in_view(cu, units->view) && !is_in_view(cu, units->shared_view)) ||
	    !dwarf_cu_die(cu, &die, NULL, NULL, NULL, NULL, NULL, NULL))
		return referrer;
	unit = add_unit(units, die);
	if (!unit->compile_folder)
		unit->compile_folder = referrer->compile_folder;
	return unit;
}

Dwarf_Die unit_root(Unit *unit)
{
	Units *units = unit->owner;

	if (!unit->was_split_sought && split_unit_name(&unit->die)) {
		unit->split = split_unit_create(units->files, dwarf_view_sections(units->view),
						&unit->die);
		if (!unit->split && !units->missing_split_file)
			units->missing_split_file = split_unit_name(&unit->die);
	}
	unit->was_split_sought = true;
	return unit->split ? split_unit_root(unit->split) : unit->die;
}

Scopes *unit_scopes(Unit *unit)
{
	if (!unit->scopes) {
		Dwarf_Die root = unit_root(unit);

		unit->scopes = scopes_create(root, unit->split, unit->owner->files->file);
	}
	return unit->scopes;
}

static LineTable *unit_lines(Unit *unit)
{
	const Units *units = unit->owner;

	if (unit->lines)
		return unit->lines;

	bool is_shared = is_in_view(unit->die.cu, units->shared_view);
	LineTableSource source = {
		.sections = dwarf_view_sections(is_shared ? units->shared_view : units->view),
		.offset = dwarf_hasattr(&unit->die, DW_AT_stmt_list)
				  ? die_number(&unit->die, DW_AT_stmt_list)
				  : UINT64_MAX,
		.compile_folder = unit->compile_folder,
	};
	if (units->shared_view)
		source.shared_strings = dwarf_view_sections(units->shared_view)->of[DWARF_STR];
	unit->lines = line_table_create(&source);
	return unit->lines;
}

bool unit_find_place(Unit *unit, ElfVaddr address, SourcePlace *place, uint64_t *limit)
{
	return line_table_find(unit_lines(unit), unit->owner->files->file, address, place, limit);
}

bool unit_find_opening(Unit *unit, ElfVaddr address, guint index, SourcePlace *place)
{
	return line_table_find_opening(unit_lines(unit), address, index, place);
}

static SourceFile intern_file(Units *units, const char *recorded)
{
	SourceFile file = { .recorded = g_string_chunk_insert_const(units->paths, recorded) };

	file.path = g_hash_table_lookup(units->tidy_paths, file.recorded);
	if (!file.path) {
		g_autofree char *tidy = root_tidy_path(units->files->root_fd, recorded);

		file.path = g_string_chunk_insert_const(units->paths, tidy);
		g_hash_table_insert(units->tidy_paths, (gpointer)file.recorded,
				    (gpointer)file.path);
	}
	return file;
}

SourceFile unit_file(Unit *unit, guint number)
{
	if (!unit->files)
		unit->files = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	SourceFile *file = g_hash_table_lookup(unit->files, GUINT_TO_POINTER(number));
	if (file)
		return *file;

	g_autofree char *recorded = line_table_path(unit_lines(unit), number);
	file = g_new0(SourceFile, 1);
	/* gcc's name for a unit that LTO made is no file. */
	if (recorded && !g_str_has_suffix(recorded, "<artificial>"))
		*file = intern_file(unit->owner, recorded);
	g_hash_table_insert(unit->files, GUINT_TO_POINTER(number), file);
	return *file;
}
