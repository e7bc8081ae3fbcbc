#include "symbolize/slots.h"

#include <stdlib.h>

#include "base/compare.h"
#include "symbolize/relocatable.h"
#include "symbolize/symbol_table.h"

struct Slots {
	GArray *sorted;
	Elf_Data *lazy; /* `.rela.plt`, or NULL. */
};

typedef enum {
	BINDS_NOTHING,
	BINDS_SYMBOL,
	BINDS_ADDEND,
	BINDS_IFUNC,
} Binds;

static Binds classify(guint machine, guint32 type)
{
	bool is_x86 = machine == EM_X86_64;

	if (!is_x86 && machine != EM_AARCH64)
		return BINDS_NOTHING;
	if (type == (is_x86 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE))
		return BINDS_ADDEND;
	if (type == (is_x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE))
		return BINDS_IFUNC;
	if (type == (is_x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT) ||
	    type == (is_x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT) ||
	    type == (is_x86 ? R_X86_64_64 : R_AARCH64_ABS64))
		return BINDS_SYMBOL;
	return BINDS_NOTHING;
}

static void bind_symbol(Slot *slot, const Symbol *symbol)
{
	slot->name = *symbol->name ? symbol->name : NULL;
	slot->target.value += symbol->elf_vaddr;
	slot->has_target = symbol->is_defined;
	slot->is_ifunc = symbol->type == STT_GNU_IFUNC;
}

static void add_relocations(Slots *slots, const ElfFile *file, const ElfSection *section)
{
	Elf_Data *entries = elf_getdata(elf_getscn(elf_file_handle(file), section->index), NULL);
	SymbolTable table = symbol_table_at(file, section->header.sh_link);
	GElf_Rela entry;
	Symbol symbol;

	if (g_str_equal(section->name, ".rela.plt"))
		slots->lazy = entries;
	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		Binds binds = classify(elf_file_header(file)->e_machine, GELF_R_TYPE(entry.r_info));
		Slot slot = { .address = { entry.r_offset },
			      .target = { entry.r_addend },
			      .has_target = binds == BINDS_ADDEND || binds == BINDS_IFUNC,
			      .is_ifunc = binds == BINDS_IFUNC };

		if (binds == BINDS_SYMBOL &&
		    symbol_table_get(&table, GELF_R_SYM(entry.r_info), &symbol))
			bind_symbol(&slot, &symbol);
		g_array_append_val(slots->sorted, slot);
	}
}

static void add_object_slots(Slots *slots, const ElfFile *file)
{
	SymbolTable table = symbol_table_of_type(file, SHT_SYMTAB);
	Symbol symbol;

	for (guint i = 1; symbol_table_get(&table, i, &symbol); i++) {
		Slot slot = { .address = relocatable_slot(i) };

		bind_symbol(&slot, &symbol);
		g_array_append_val(slots->sorted, slot);
	}
}

static int compare_addresses(const void *left, const void *right)
{
	const Slot *a = left, *b = right;

	return COMPARE(a->address.value, b->address.value);
}

Slots *slots_create(const ElfFile *file)
{
	Slots *slots = g_new0(Slots, 1);
	gsize room_bytes = elf_file_contents(file).size_bytes;
	const ElfSection *section;

	slots->sorted = g_array_sized_new(FALSE, FALSE, sizeof(Slot), 1);
	if (elf_file_header(file)->e_type == ET_REL)
		add_object_slots(slots, file);
	for (gsize i = 0; (section = elf_file_section(file, i)); i++) {
		/* Sections that overlap could otherwise be read without bound. */
		if (section->header.sh_type != SHT_RELA ||
		    !(section->header.sh_flags & SHF_ALLOC) || section->header.sh_size > room_bytes)
			continue;
		room_bytes -= section->header.sh_size;
		add_relocations(slots, file, section);
	}
	g_array_sort(slots->sorted, compare_addresses);
	return slots;
}

void slots_destroy(Slots *slots)
{
	g_array_unref(slots->sorted);
	g_free(slots);
}

const Slot *slots_find(const Slots *slots, ElfVaddr address)
{
	Slot key = { .address = address };

	return bsearch(&key, slots->sorted->data, slots->sorted->len, sizeof(Slot),
		       compare_addresses);
}

const Slot *slots_find_lazy(const Slots *slots, guint number)
{
	GElf_Rela entry;

	if (number > G_MAXINT || !gelf_getrela(slots->lazy, (int)number, &entry))
		return NULL;
	return slots_find(slots, (ElfVaddr){ entry.r_offset });
}

bool slots_read_pointer(const Slots *slots, const ElfFile *file, ElfVaddr slot, ElfVaddr *value)
{
	const Slot *relocated = slots_find(slots, slot);

	if (relocated) {
		*value = relocated->target;
		return relocated->has_target && !relocated->is_ifunc;
	}

	Cursor cursor = cursor_at(elf_file_bytes_at(file, slot), 0);
	value->value = cursor_uint(&cursor, elf_file_pointer_bytes(file));
	return !cursor.failed;
}
