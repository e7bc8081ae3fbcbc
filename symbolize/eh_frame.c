#include "symbolize/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70

typedef struct {
	Bytes bytes;
	uint64_t elf_vaddr;
	guint pointer_bytes;
} Table;

static uint64_t read_encoded(const Table *table, Cursor *cursor, guint8 encoding)
{
	uint64_t here = table->elf_vaddr + ((uintptr_t)cursor->at - (uintptr_t)table->bytes.data);
	uint64_t base = (encoding & BASE_MASK) == DW_EH_PE_pcrel ? here : 0;

	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return base + cursor_uint(cursor, table->pointer_bytes);
	case DW_EH_PE_uleb128:
		return base + cursor_uleb(cursor);
	case DW_EH_PE_sleb128:
		return base + cursor_sleb(cursor);
	case DW_EH_PE_udata2:
		return base + cursor_uint(cursor, 2);
	case DW_EH_PE_sdata2:
		return base + (int16_t)cursor_uint(cursor, 2);
	case DW_EH_PE_udata4:
		return base + cursor_uint(cursor, 4);
	case DW_EH_PE_sdata4:
		return base + (int32_t)cursor_uint(cursor, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return base + cursor_uint(cursor, 8);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

/* How the entries that share a CIE write their addresses. */
static guint8 address_encoding(const Table *table, const Dwarf_CIE *cie)
{
	Cursor data = cursor_at((Bytes){ cie->augmentation_data, cie->augmentation_data_size }, 0);

	for (const char *letter = cie->augmentation; *letter && !data.failed; letter++) {
		if (*letter == 'R')
			return cursor_uint(&data, 1);
		if (*letter == 'L')
			cursor_take(&data, 1);
		else if (*letter == 'P')
			read_encoded(table, &data, cursor_uint(&data, 1));
	}
	return DW_EH_PE_absptr;
}

/* What the entries that share a CIE have in common. */
typedef struct {
	FrameEntry entry;
	guint8 encoding;
	bool has_augmentation;
} Common;

static Common *read_common(const Table *table, const Dwarf_CIE *cie)
{
	Common *common = g_new0(Common, 1);
	Cursor initial = { cie->initial_instructions,
			   MAX(cie->initial_instructions, cie->initial_instructions_end), false };

	common->entry.initial = (Bytes){ initial.at, cursor_left(&initial) };
	common->entry.code_factor = cie->code_alignment_factor;
	common->entry.data_factor = cie->data_alignment_factor;
	common->entry.is_signal_frame = strchr(cie->augmentation, 'S') != NULL;
	common->encoding = address_encoding(table, cie);
	common->has_augmentation = cie->augmentation[0] == 'z';
	return common;
}

static void add_entry(const Table *table, const Common *common, const Dwarf_FDE *fde,
		      GArray *entries)
{
	Cursor cursor = { fde->start, MAX(fde->start, fde->end), false };
	FrameEntry entry = common->entry;

	entry.range.start.value = read_encoded(table, &cursor, common->encoding);
	entry.range.size_bytes = read_encoded(table, &cursor, common->encoding & FORMAT_MASK);
	if (cursor.failed || entry.range.size_bytes == 0)
		return;
	if (common->has_augmentation)
		cursor_take(&cursor, cursor_uleb(&cursor));
	entry.instructions = (Bytes){ cursor.at, cursor_left(&cursor) };
	g_array_append_val(entries, entry);
}

static Table find_table(ElfFile *file)
{
	const ElfSection *section = elf_file_find_section(file, ".eh_frame");
	guint pointer_bytes = elf_file_pointer_bytes(file);
	GElf_Phdr segment;

	if (section)
		return (Table){ elf_file_read_section(file, section), section->header.sh_addr,
				pointer_bytes };
	if (!elf_file_find_segment(file, PT_GNU_EH_FRAME, &segment))
		return (Table){ 0 };

	/* With no section headers, the loader's index still points at the table. */
	Table index = { elf_file_bytes_at(file, (ElfVaddr){ segment.p_vaddr }), segment.p_vaddr,
			pointer_bytes };
	Cursor cursor = cursor_at(index.bytes, 1);
	guint8 encoding = cursor_uint(&cursor, 1);
	cursor_take(&cursor, 2);
	ElfVaddr start = { read_encoded(&index, &cursor, encoding) };
	if (cursor.failed)
		return (Table){ 0 };
	return (Table){ elf_file_bytes_at(file, start), start.value, pointer_bytes };
}

static void read_entries(ElfFile *file, const Table *table, bool is_eh_frame, GArray *entries)
{
	g_autoptr(GHashTable) commons = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	Elf_Data data = { .d_buf = (void *)table->bytes.data, .d_size = table->bytes.size_bytes };
	const guint8 *ident = elf_file_header(file)->e_ident;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next = 0; offset < data.d_size; offset = next) {
		int status = dwarf_next_cfi(ident, &data, is_eh_frame, offset, &next, &entry);

		if (status > 0 || next <= offset)
			break;
		if (status < 0)
			continue;
		if (dwarf_cfi_cie_p(&entry)) {
			g_hash_table_insert(commons, GSIZE_TO_POINTER(offset),
					    read_common(table, &entry.cie));
			continue;
		}

		const Common *common =
			g_hash_table_lookup(commons, GSIZE_TO_POINTER(entry.fde.CIE_pointer));
		if (common)
			add_entry(table, common, &entry.fde, entries);
	}
}

GArray *eh_frame_list_entries(ElfFile *file, bool with_debug_frame)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(FrameEntry));
	Table table = find_table(file);

	read_entries(file, &table, true, entries);
	if (with_debug_frame) {
		table = (Table){ elf_file_read_named(file, ".debug_frame"), 0,
				 elf_file_pointer_bytes(file) };
		read_entries(file, &table, false, entries);
	}
	return entries;
}
