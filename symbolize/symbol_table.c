#include "symbolize/symbol_table.h"

#include "symbolize/relocatable.h"

static Elf_Data *section_data(const ElfFile *file, gsize index)
{
	return elf_getdata(elf_getscn(elf_file_handle(file), index), NULL);
}

SymbolTable symbol_table_at(const ElfFile *file, gsize section_index)
{
	const ElfSection *section = elf_file_section(file, section_index);
	const ElfSection *names = section ? elf_file_section(file, section->header.sh_link) : NULL;
	SymbolTable table = { .file = file };

	if (!names || names->header.sh_type != SHT_STRTAB)
		return table;
	table.names = bytes_slice(elf_file_contents(file), names->header.sh_offset,
				  names->header.sh_size);
	/* One check here spares a search for the end of each name. */
	if (table.names.size_bytes == 0 || table.names.data[table.names.size_bytes - 1] != '\0')
		return table;
	table.entries = section_data(file, section_index);

	const ElfSection *next = elf_file_section(file, section_index + 1);
	if (next && next->header.sh_type == SHT_SYMTAB_SHNDX)
		table.wide_indexes = section_data(file, next->index);
	return table;
}

SymbolTable symbol_table_of_type(const ElfFile *file, guint32 section_type)
{
	const ElfSection *section;

	for (gsize i = 0; (section = elf_file_section(file, i)); i++)
		if (section->header.sh_type == section_type)
			return symbol_table_at(file, i);
	return (SymbolTable){ .file = file };
}

bool symbol_table_get(const SymbolTable *table, guint index, Symbol *symbol)
{
	GElf_Word wide_index = 0;
	GElf_Sym entry;

	if (!gelf_getsymshndx(table->entries, table->wide_indexes, (int)index, &entry, &wide_index))
		return false;

	bool is_special = entry.st_shndx >= SHN_LORESERVE && entry.st_shndx != SHN_XINDEX;
	const ElfSection *home = elf_file_section(
		table->file, entry.st_shndx == SHN_XINDEX ? wide_index : entry.st_shndx);
	*symbol = (Symbol){
		.name = entry.st_name < table->names.size_bytes
				? (const char *)table->names.data + entry.st_name
				: "",
		.elf_vaddr = entry.st_value,
		.size_bytes = entry.st_size,
		.type = GELF_ST_TYPE(entry.st_info),
		.binding = GELF_ST_BIND(entry.st_info),
		.is_defined = entry.st_shndx != SHN_UNDEF && !is_special && home &&
			      (home->header.sh_flags & SHF_ALLOC),
	};
	if (elf_file_header(table->file)->e_type != ET_REL)
		return true;
	if (index > 0 && (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_COMMON))
		symbol->elf_vaddr = relocatable_stub(index).value;
	else if (home && symbol->is_defined)
		symbol->elf_vaddr += home->header.sh_addr;
	return true;
}

/* Lower is better. */
static guint name_penalty(const Symbol *symbol)
{
	const char *version = strchr(symbol->name, '@');
	bool is_mangled = g_str_has_prefix(symbol->name, "_Z");
	guint underscores = is_mangled ? 0 : MIN(strspn(symbol->name, "_"), 3);
	guint penalty = symbol->type == STT_NOTYPE;

	/* An ifunc's name is for its callers; the code at its address is the resolver. */
	penalty = penalty * 2 + (symbol->type == STT_GNU_IFUNC);
	penalty = penalty * 2 + (strstr(symbol->name, ".localalias") != NULL);
	penalty = penalty * 2 + (version && version[1] != '@');
	penalty = penalty * 4 + underscores;
	return penalty * 2 + (symbol->binding == STB_LOCAL);
}

int symbol_compare_names(const Symbol *a, const Symbol *b)
{
	guint a_penalty = name_penalty(a), b_penalty = name_penalty(b);
	gsize a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");

	if (a_penalty != b_penalty)
		return a_penalty < b_penalty ? -1 : 1;
	if (a_length != b_length)
		return a_length < b_length ? -1 : 1;
	return strcmp(a->name, b->name);
}
