#include "symbolize/split_unit.h"

#include "symbolize/die.h"

/* Columns of a package's index. The last means this only from version 5 on. */
#define COLUMN_INFO 1
#define COLUMN_ABBREV 3
#define COLUMN_STR_OFFSETS 6
#define COLUMN_RNGLISTS 8

struct SplitUnit {
	ElfFile *file; /* NULL for a unit of the package. */
	DwarfView *view;
	Dwarf_Die root;
	Dwarf_Half version;
	guint8 address_bytes;
	guint8 offset_bytes;

	/* From the skeleton. */
	Dwarf_Addr base_vaddr;
	Bytes addresses;
	Bytes version_4_ranges;
};

const char *split_unit_name(Dwarf_Die *skeleton)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name);

	return name ? name : die_string(skeleton, DW_AT_GNU_dwo_name);
}

static uint64_t unit_id(Dwarf_Die *root)
{
	uint64_t id = 0;

	dwarf_cu_info(root->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id ? id : die_number(root, DW_AT_GNU_dwo_id);
}

static bool find_root(SplitUnit *unit, const DwarfSections *sections, uint64_t id)
{
	g_autoptr(DwarfView) view = dwarf_view_create(sections);
	Dwarf_CU *cu = NULL;

	while (view && dwarf_get_units(dwarf_view_handle(view), cu, &cu, &unit->version, NULL,
				       &unit->root, NULL) == 0) {
		if (!unit->root.cu || unit_id(&unit->root) != id)
			continue;
		dwarf_cu_info(cu, NULL, NULL, NULL, NULL, NULL, &unit->address_bytes,
			      &unit->offset_bytes);
		unit->view = g_steal_pointer(&view);
		return true;
	}
	return false;
}

static uint64_t read_at(Bytes table, uint64_t index, guint size_bytes)
{
	Cursor cursor = cursor_at(table, index * size_bytes);

	return cursor_uint(&cursor, size_bytes);
}

/* The row of a package's index, counting from 1, or 0. */
static uint64_t find_row(Bytes ids, Bytes rows, uint64_t slot_count, uint64_t id)
{
	uint64_t mask = slot_count - 1, slot = id & mask;

	for (uint64_t probes = 0; probes < slot_count && read_at(rows, slot, 4) != 0; probes++) {
		if (read_at(ids, slot, 8) == id)
			return read_at(rows, slot, 4);
		slot = (slot + ((id >> 32 & mask) | 1)) & mask;
	}
	return 0;
}

static DwarfSection column_section(uint64_t column, guint version)
{
	switch (column) {
	case COLUMN_INFO:
		return DWARF_INFO;
	case COLUMN_ABBREV:
		return DWARF_ABBREV;
	case COLUMN_STR_OFFSETS:
		return DWARF_STR_OFFSETS;
	case COLUMN_RNGLISTS:
		return version >= 5 ? DWARF_RNGLISTS : DWARF_SECTION_COUNT;
	default:
		return DWARF_SECTION_COUNT;
	}
}

/* Cut down to one unit's contributions, a package's sections are that unit's .dwo file. */
static bool open_in_package(SplitUnit *unit, ElfFile *package, uint64_t id)
{
	Cursor index = cursor_at(elf_file_read_named(package, ".debug_cu_index"), 0);
	guint version = cursor_uint(&index, 4);
	uint64_t column_count = cursor_uint(&index, 4);
	uint64_t row_count = cursor_uint(&index, 4);
	uint64_t slot_count = cursor_uint(&index, 4);
	Bytes ids = cursor_take(&index, slot_count * 8);
	Bytes rows = cursor_take(&index, slot_count * 4);
	Bytes columns = cursor_take(&index, column_count * 4);
	Bytes offsets = cursor_take(&index, row_count * column_count * 4);
	Bytes sizes = cursor_take(&index, row_count * column_count * 4);
	uint64_t row = index.failed ? 0 : find_row(ids, rows, slot_count, id);

	if (row == 0 || row > row_count)
		return false;

	DwarfSections sections = dwarf_sections_read(package, true);
	for (uint64_t i = 0; i < column_count; i++) {
		DwarfSection section = column_section(read_at(columns, i, 4), version);
		uint64_t cell = (row - 1) * column_count + i;

		if (section != DWARF_SECTION_COUNT)
			sections.of[section] =
				bytes_slice(sections.of[section], read_at(offsets, cell, 4),
					    read_at(sizes, cell, 4));
	}
	return find_root(unit, &sections, id);
}

static bool open_in_file(SplitUnit *unit, int root_fd, const char *path, uint64_t id)
{
	g_autoptr(ElfFile) file = elf_file_open(root_fd, path);
	const ElfSection *section;

	if (!file)
		return false;

	/* With -fdebug-types-section, each type has a section of this name too. */
	DwarfSections sections = dwarf_sections_read(file, true);
	bool is_found = find_root(unit, &sections, id);
	for (gsize i = 0; !is_found && (section = elf_file_section(file, i)); i++) {
		if (!g_str_has_suffix(section->name, "debug_info.dwo"))
			continue;
		sections.of[DWARF_INFO] = elf_file_read_section(file, section);
		is_found = find_root(unit, &sections, id);
	}
	if (is_found)
		unit->file = g_steal_pointer(&file);
	return is_found;
}

static bool open_unit(SplitUnit *unit, const DebugFiles *files, Dwarf_Die *skeleton)
{
	uint64_t id = unit_id(skeleton);
	const char *name = split_unit_name(skeleton);
	const char *compile_folder = die_string(skeleton, DW_AT_comp_dir);
	g_autofree char *folder = g_path_get_dirname(files->path);
	g_autofree char *base_name = g_path_get_basename(name);
	g_autofree char *as_built = g_build_filename(
		compile_folder && !g_path_is_absolute(name) ? compile_folder : "", name, NULL);
	g_autofree char *moved_along = g_build_filename(folder, name, NULL);
	g_autofree char *beside = g_build_filename(folder, base_name, NULL);

	return (files->package && open_in_package(unit, files->package, id)) ||
	       open_in_file(unit, files->root_fd, as_built, id) ||
	       open_in_file(unit, files->root_fd, moved_along, id) ||
	       open_in_file(unit, files->root_fd, beside, id);
}

SplitUnit *split_unit_create(const DebugFiles *files, const DwarfSections *sections,
			     Dwarf_Die *skeleton)
{
	g_autoptr(SplitUnit) unit = g_new0(SplitUnit, 1);
	uint64_t addresses_offset = die_number(skeleton, DW_AT_addr_base);
	Dwarf_Attribute low;

	if (!open_unit(unit, files, skeleton))
		return NULL;
	if (addresses_offset == 0)
		addresses_offset = die_number(skeleton, DW_AT_GNU_addr_base);
	unit->addresses = bytes_from(sections->of[DWARF_ADDR], addresses_offset);
	unit->version_4_ranges =
		bytes_from(sections->of[DWARF_RANGES], die_number(skeleton, DW_AT_GNU_ranges_base));
	dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &low), &unit->base_vaddr);
	return g_steal_pointer(&unit);
}

void split_unit_destroy(SplitUnit *unit)
{
	g_clear_pointer(&unit->view, dwarf_view_destroy);
	g_clear_pointer(&unit->file, elf_file_destroy);
	g_free(unit);
}

Dwarf_Die split_unit_root(const SplitUnit *unit)
{
	return unit->root;
}

/* An attribute's number as stored, which libdw would try to look up. */
static uint64_t read_raw(const SplitUnit *unit, const Dwarf_Attribute *attribute)
{
	Bytes info = dwarf_view_sections(unit->view)->of[DWARF_INFO];
	Cursor cursor = cursor_at(info, (uintptr_t)attribute->valp - (uintptr_t)info.data);

	if (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4)
		return cursor_uint(&cursor, attribute->form - DW_FORM_addrx1 + 1);
	if (attribute->form == DW_FORM_sec_offset)
		return cursor_uint(&cursor, unit->offset_bytes);
	return cursor_uleb(&cursor);
}

static uint64_t address_at(const SplitUnit *unit, uint64_t index)
{
	return read_at(unit->addresses, index, unit->address_bytes);
}

static void append_range(GArray *ranges, uint64_t start, uint64_t end)
{
	ElfRange range = { { start }, end - start };

	if (start < end)
		g_array_append_val(ranges, range);
}

static void read_version_4_list(const SplitUnit *unit, uint64_t offset, GArray *ranges)
{
	Cursor list = cursor_at(unit->version_4_ranges, offset);
	uint64_t sets_base = unit->address_bytes == 4 ? UINT32_MAX : UINT64_MAX;
	uint64_t base = unit->base_vaddr;

	for (;;) {
		uint64_t start = cursor_uint(&list, unit->address_bytes);
		uint64_t end = cursor_uint(&list, unit->address_bytes);

		if (start == 0 && end == 0)
			return;
		if (start == sets_base)
			base = end;
		else
			append_range(ranges, base + start, base + end);
	}
}

static void read_version_5_list(const SplitUnit *unit, Cursor list, GArray *ranges)
{
	uint64_t base = unit->base_vaddr;

	for (;;) {
		guint kind = cursor_uint(&list, 1);
		uint64_t first = cursor_uleb(&list);

		/* A .dwo file has no relocations, so no kind with a literal address occurs. */
		if (kind == DW_RLE_base_addressx)
			base = address_at(unit, first);
		else if (kind == DW_RLE_offset_pair)
			append_range(ranges, base + first, base + cursor_uleb(&list));
		else if (kind == DW_RLE_startx_endx)
			append_range(ranges, address_at(unit, first),
				     address_at(unit, cursor_uleb(&list)));
		else if (kind == DW_RLE_startx_length)
			append_range(ranges, address_at(unit, first),
				     address_at(unit, first) + cursor_uleb(&list));
		else
			return;
	}
}

static Cursor find_version_5_list(const SplitUnit *unit, const Dwarf_Attribute *attribute)
{
	Bytes section = dwarf_view_sections(unit->view)->of[DWARF_RNGLISTS];
	Bytes after_header = bytes_from(section, unit->offset_bytes == 8 ? 20 : 12);
	uint64_t raw = read_raw(unit, attribute);

	if (attribute->form != DW_FORM_rnglistx)
		return cursor_at(section, raw);
	return cursor_at(after_header, read_at(after_header, raw, unit->offset_bytes));
}

void split_unit_append_ranges(const SplitUnit *unit, Dwarf_Die *die, GArray *ranges)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
		if (unit->version >= 5)
			read_version_5_list(unit, find_version_5_list(unit, &attribute), ranges);
		else
			read_version_4_list(unit, read_raw(unit, &attribute), ranges);
	} else if (dwarf_attr(die, DW_AT_low_pc, &attribute)) {
		uint64_t start = address_at(unit, read_raw(unit, &attribute));

		append_range(ranges, start, start + die_number(die, DW_AT_high_pc));
	}
}
