#include "symbolize/relocatable.h"

#include "symbolize/symbol_table.h"

/* Within reach of a 32-bit displacement. */
#define FIRST_STUB_VADDR 0x60000000
#define FIRST_SLOT_VADDR 0x70000000
#define MIN_ALIGNMENT_BYTES 16
#define MAX_ALIGNMENT_BYTES 4096

typedef struct {
	guint16 machine;
	guint32 type;
	guint8 size_bytes;
	bool is_relative;
	bool uses_slot;
} Kind;

static const Kind kinds[] = {
	{ EM_X86_64, R_X86_64_32, 4, false, false },
	{ EM_X86_64, R_X86_64_64, 8, false, false },
	{ EM_X86_64, R_X86_64_32S, 4, false, false },
	{ EM_X86_64, R_X86_64_PC8, 1, true, false },
	{ EM_X86_64, R_X86_64_PC32, 4, true, false },
	{ EM_X86_64, R_X86_64_PC64, 8, true, false },
	{ EM_X86_64, R_X86_64_PLT32, 4, true, false },
	{ EM_X86_64, R_X86_64_GOTPCREL, 4, true, true },
	{ EM_X86_64, R_X86_64_GOTPCRELX, 4, true, true },
	{ EM_X86_64, R_X86_64_REX_GOTPCRELX, 4, true, true },
	{ EM_X86_64, R_X86_64_GOTTPOFF, 4, true, true },
	{ EM_X86_64, R_X86_64_TPOFF32, 4, false, false },
	{ EM_AARCH64, R_AARCH64_ABS32, 4, false, false },
	{ EM_AARCH64, R_AARCH64_ABS64, 8, false, false },
	{ EM_AARCH64, R_AARCH64_PREL32, 4, true, false },
	{ EM_AARCH64, R_AARCH64_PREL64, 8, true, false },
};

uint64_t relocatable_place(const GElf_Shdr *header, uint64_t *next_vaddr)
{
	if (!(header->sh_flags & SHF_ALLOC))
		return 0;

	uint64_t alignment = CLAMP(header->sh_addralign, MIN_ALIGNMENT_BYTES, MAX_ALIGNMENT_BYTES);
	uint64_t vaddr = (*next_vaddr + alignment - 1) / alignment * alignment;
	*next_vaddr = vaddr + header->sh_size;
	return vaddr;
}

ElfVaddr relocatable_stub(guint symbol_index)
{
	return (ElfVaddr){ FIRST_STUB_VADDR + (uint64_t)symbol_index * RELOCATABLE_STUB_BYTES };
}

ElfVaddr relocatable_slot(guint symbol_index)
{
	return (ElfVaddr){ FIRST_SLOT_VADDR + (uint64_t)symbol_index * sizeof(uint64_t) };
}

static const Kind *find_kind(guint machine, guint32 type)
{
	for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].machine == machine && kinds[i].type == type)
			return &kinds[i];
	return NULL;
}

void relocatable_apply(const ElfFile *file, const ElfSection *relocations, guint8 *data,
		       gsize size_bytes)
{
	Elf_Data *entries =
		elf_getdata(elf_getscn(elf_file_handle(file), relocations->index), NULL);
	uint64_t section_vaddr =
		elf_file_section(file, relocations->header.sh_info)->header.sh_addr;
	SymbolTable table = symbol_table_at(file, relocations->header.sh_link);
	GElf_Rela entry;
	Symbol symbol;

	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		const Kind *kind =
			find_kind(elf_file_header(file)->e_machine, GELF_R_TYPE(entry.r_info));
		guint index = GELF_R_SYM(entry.r_info);

		if (!kind || entry.r_offset > size_bytes ||
		    kind->size_bytes > size_bytes - entry.r_offset ||
		    !symbol_table_get(&table, index, &symbol))
			continue;

		uint64_t value = kind->uses_slot ? relocatable_slot(index).value : symbol.elf_vaddr;
		value += entry.r_addend;
		if (kind->is_relative)
			value -= section_vaddr + entry.r_offset;
		value = GUINT64_TO_LE(value);
		memcpy(data + entry.r_offset, &value, kind->size_bytes);
	}
}
