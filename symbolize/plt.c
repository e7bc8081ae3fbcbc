#include "symbolize/plt.h"

#include "symbolize/relocatable.h"
#include "symbolize/symbol_table.h"

#define X86_STUB_ALIGNMENT_BYTES 8
#define ARM64_INSTRUCTION_BYTES 4
#define ARM64_BTI_C 0xd503245f

static bool skip_opcode(Cursor *code, const char *opcode)
{
	gsize size_bytes = strlen(opcode);

	if (cursor_left(code) < size_bytes || memcmp(code->at, opcode, size_bytes) != 0)
		return false;
	cursor_take(code, size_bytes);
	return true;
}

static const Slot *match_x86(Bytes bytes, uint64_t elf_vaddr, const Slots *slots)
{
	Cursor code = cursor_at(bytes, 0);
	bool has_endbr = skip_opcode(&code, "\xf3\x0f\x1e\xfa");

	/* `push $number`: the lazy half of a stub whose other half is in .plt.sec. */
	if (has_endbr && skip_opcode(&code, "\x68"))
		return slots_find_lazy(slots, cursor_uint(&code, 4));
	/* mold's `mov $number, %r11d`, then a `bnd` prefix, then `jmp *slot(%rip)`. */
	if (skip_opcode(&code, "\x41\xbb"))
		cursor_take(&code, 4);
	skip_opcode(&code, "\xf2");
	if (!skip_opcode(&code, "\xff\x25"))
		return NULL;

	int32_t displacement = (int32_t)cursor_uint(&code, 4);
	return slots_find(slots, (ElfVaddr){ elf_vaddr + (code.at - bytes.data) + displacement });
}

/* `adrp x16, page` and `ldr x17, [x16, offset]`, perhaps after a landing pad. */
static const Slot *match_arm64(Bytes bytes, uint64_t elf_vaddr, const Slots *slots)
{
	Cursor code = cursor_at(bytes, 0);
	uint32_t adrp = cursor_uint(&code, 4);

	if (adrp == ARM64_BTI_C) {
		adrp = cursor_uint(&code, 4);
		elf_vaddr += ARM64_INSTRUCTION_BYTES;
	}

	uint32_t load = cursor_uint(&code, 4);
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return NULL;

	uint64_t pages = ((adrp >> 5 & 0x7ffff) << 2) | (adrp >> 29 & 3);
	pages = (pages ^ 0x100000) - 0x100000;
	uint64_t page = ((elf_vaddr >> 12) + pages) << 12;
	return slots_find(slots, (ElfVaddr){ page + (uint64_t)(load >> 10 & 0xfff) * 8 });
}

static void scan_section(ElfFile *file, const ElfSection *section, const Slots *slots,
			 GArray *stubs)
{
	bool is_x86 = elf_file_header(file)->e_machine == EM_X86_64;
	guint step_bytes = is_x86 ? X86_STUB_ALIGNMENT_BYTES : ARM64_INSTRUCTION_BYTES;
	Bytes bytes = elf_file_read_section(file, section);
	PltStub stub = { .range.start = { section->header.sh_addr } };

	for (gsize offset = 0; offset < bytes.size_bytes; offset += step_bytes) {
		uint64_t here = section->header.sh_addr + offset;
		const Slot *slot =
			(is_x86 ? match_x86 : match_arm64)(bytes_from(bytes, offset), here, slots);

		if (slot && slot != stub.slot) {
			if (stub.range.size_bytes > 0)
				g_array_append_val(stubs, stub);
			stub = (PltStub){ .range.start = { here }, .slot = slot };
		}
		stub.range.size_bytes += MIN(step_bytes, bytes.size_bytes - offset);
	}
	if (stub.range.size_bytes > 0)
		g_array_append_val(stubs, stub);
}

static void list_object_stubs(const ElfFile *file, const Slots *slots, GArray *stubs)
{
	SymbolTable table = symbol_table_of_type(file, SHT_SYMTAB);
	Symbol symbol;

	for (guint i = 1; symbol_table_get(&table, i, &symbol); i++) {
		PltStub stub = { { relocatable_stub(i), RELOCATABLE_STUB_BYTES },
				 slots_find(slots, relocatable_slot(i)) };

		if (symbol.elf_vaddr == stub.range.start.value)
			g_array_append_val(stubs, stub);
	}
}

GArray *plt_list_stubs(ElfFile *file, const Slots *slots)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt" };
	GArray *stubs = g_array_new(FALSE, FALSE, sizeof(PltStub));

	if (elf_file_header(file)->e_type == ET_REL)
		list_object_stubs(file, slots, stubs);
	for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
		const ElfSection *section = elf_file_find_section(file, names[i]);

		if (section)
			scan_section(file, section, slots, stubs);
	}
	return stubs;
}
