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

GArray *eh_frame_list_ranges(ElfFile *file)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(ElfRange));
	g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
	Table table = find_table(file);
	Elf_Data data = { .d_buf = (void *)table.bytes.data, .d_size = table.bytes.size_bytes };
	const guint8 *ident = elf_file_header(file)->e_ident;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next = 0; offset < data.d_size; offset = next) {
		int status = dwarf_next_cfi(ident, &data, true, offset, &next, &entry);

		if (status > 0 || next <= offset)
			break;
		if (status < 0)
			continue;
		if (dwarf_cfi_cie_p(&entry)) {
			g_hash_table_insert(encodings, GSIZE_TO_POINTER(offset),
					    GUINT_TO_POINTER(address_encoding(&table, &entry.cie)));
			continue;
		}

		guint8 encoding = GPOINTER_TO_UINT(
			g_hash_table_lookup(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer)));
		Cursor cursor = { entry.fde.start, MAX(entry.fde.start, entry.fde.end), false };
		ElfRange range = { .start = { read_encoded(&table, &cursor, encoding) } };
		range.size_bytes = read_encoded(&table, &cursor, encoding & FORMAT_MASK);
		if (!cursor.failed && range.size_bytes > 0)
			g_array_append_val(ranges, range);
	}
	return ranges;
}
