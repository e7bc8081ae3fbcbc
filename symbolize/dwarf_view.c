#include "symbolize/dwarf_view.h"

#define NAME_BYTES 32
#define NAMES_INDEX 1
#define FIRST_DWARF_INDEX 2

static const char *const section_names[DWARF_SECTION_COUNT] = {
	[DWARF_INFO] = "info",	       [DWARF_ABBREV] = "abbrev",
	[DWARF_STR] = "str",	       [DWARF_STR_OFFSETS] = "str_offsets",
	[DWARF_LINE] = "line",	       [DWARF_LINE_STR] = "line_str",
	[DWARF_ADDR] = "addr",	       [DWARF_RANGES] = "ranges",
	[DWARF_RNGLISTS] = "rnglists",
};

/* An ELF file whose sections are placeholders, to be pointed at the real bytes. */
typedef struct {
	Elf64_Ehdr header;
	Elf64_Shdr sections[FIRST_DWARF_INDEX + DWARF_SECTION_COUNT];
	char names[1 + DWARF_SECTION_COUNT][NAME_BYTES];
} Shell;

struct DwarfView {
	Shell shell;
	DwarfSections sections;
	Elf *elf;
	Dwarf *dwarf;
};

static void format_name(char name[NAME_BYTES], DwarfSection section, bool is_split)
{
	g_snprintf(name, NAME_BYTES, ".debug_%s%s", section_names[section], is_split ? ".dwo" : "");
}

/* libdw trusts a table of strings to end its last one. */
static Bytes drop_unended_string(Bytes strings)
{
	while (strings.size_bytes > 0 && strings.data[strings.size_bytes - 1] != '\0')
		strings.size_bytes--;
	return strings;
}

DwarfSections dwarf_sections_read(ElfFile *file, bool is_split)
{
	DwarfSections sections = { .is_split = is_split };
	char name[NAME_BYTES];

	for (DwarfSection i = 0; i < DWARF_SECTION_COUNT; i++) {
		format_name(name, i, is_split);
		sections.of[i] = elf_file_read_named(file, name);
	}
	sections.of[DWARF_STR] = drop_unended_string(sections.of[DWARF_STR]);
	sections.of[DWARF_LINE_STR] = drop_unended_string(sections.of[DWARF_LINE_STR]);
	return sections;
}

static void fill_shell(Shell *shell, const DwarfSections *sections)
{
	shell->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(Shell, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = G_N_ELEMENTS(shell->sections),
		.e_shstrndx = NAMES_INDEX,
	};
	shell->sections[NAMES_INDEX] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
						     .sh_offset = offsetof(Shell, names),
						     .sh_size = sizeof(shell->names) };
	for (DwarfSection i = 0; i < DWARF_SECTION_COUNT; i++) {
		format_name(shell->names[1 + i], i, sections->is_split);
		shell->sections[FIRST_DWARF_INDEX + i] = (Elf64_Shdr){
			.sh_name = (1 + i) * NAME_BYTES, .sh_type = SHT_PROGBITS, .sh_size = 1
		};
	}
}

static void point_at(Elf_Data *data, Bytes bytes)
{
	if (data) {
		data->d_buf = (void *)bytes.data;
		data->d_size = bytes.size_bytes;
	}
}

DwarfView *dwarf_view_create(const DwarfSections *sections)
{
	g_autoptr(DwarfView) view = g_new0(DwarfView, 1);

	view->sections = *sections;
	fill_shell(&view->shell, sections);
	view->elf = elf_memory((char *)&view->shell, sizeof(view->shell));
	for (DwarfSection i = 0; i < DWARF_SECTION_COUNT; i++) {
		Elf_Scn *section = elf_getscn(view->elf, FIRST_DWARF_INDEX + i);

		/* Which of the two libdw asks for depends on its version. */
		point_at(elf_getdata(section, NULL), sections->of[i]);
		point_at(elf_rawdata(section, NULL), sections->of[i]);
	}
	view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return view->dwarf ? g_steal_pointer(&view) : NULL;
}

void dwarf_view_destroy(DwarfView *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	g_free(view);
}

Dwarf *dwarf_view_handle(const DwarfView *view)
{
	return view->dwarf;
}

const DwarfSections *dwarf_view_sections(const DwarfView *view)
{
	return &view->sections;
}
