#include "symbolize/elf_file.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "symbolize/compression.h"
#include "symbolize/range_map.h"
#include "symbolize/relocatable.h"
#include "symbolize/root.h"

#define MAX_BUILD_ID_BYTES 64

typedef struct {
	uint64_t elf_vaddr;
	uint64_t file_offset;
	Bytes bytes;
} Load;

typedef struct {
	ElfSection public;
	GBytes *cooked;	   /* Unpacked or relocated; NULL if neither was needed yet. */
	guint relocations; /* In an object, the section that patches this one, or 0. */
} Section;

struct ElfFile {
	GBytes *contents;
	bool is_mapped;
	Elf *elf;
	GElf_Ehdr header;
	GArray *sections;
	GArray *loads;
	RangeMap *loads_by_address;
	RangeMap *code;
	Spill *spill;
	char *build_id;
	char *identity;
	char *fault;
};

static Bytes bytes_of(GBytes *owner)
{
	Bytes bytes = { 0 };

	bytes.data = g_bytes_get_data(owner, &bytes.size_bytes);
	return bytes;
}

char *build_id_format(Bytes id)
{
	if (id.size_bytes < 2 || id.size_bytes > MAX_BUILD_ID_BYTES)
		return NULL;

	GString *text = g_string_new(NULL);
	for (gsize i = 0; i < id.size_bytes; i++)
		g_string_append_printf(text, "%02x", id.data[i]);
	return g_string_free(text, FALSE);
}

static Section *section_at(const ElfFile *file, gsize index)
{
	return index < file->sections->len ? &g_array_index(file->sections, Section, index) : NULL;
}

static void read_section_headers(ElfFile *file)
{
	size_t count = 0, names = 0;

	if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
		return;
	for (guint i = 0; i < count; i++) {
		Section section = { .public.index = i };

		if (!gelf_getshdr(elf_getscn(file->elf, i), &section.public.header))
			return;
		const char *name = elf_strptr(file->elf, names, section.public.header.sh_name);
		section.public.name = name ? name : "";
		g_array_append_val(file->sections, section);
	}
}

static void add_load(ElfFile *file, Load load)
{
	range_map_add(file->loads_by_address, load.elf_vaddr,
		      load.elf_vaddr + load.bytes.size_bytes, file->loads->len);
	g_array_append_val(file->loads, load);
}

static void read_segments(ElfFile *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		Bytes bytes = bytes_from(elf_file_contents(file), segment.p_offset);
		bytes.size_bytes = MIN(bytes.size_bytes, segment.p_filesz);
		add_load(file, (Load){ segment.p_vaddr, segment.p_offset, bytes });
		if (file->sections->len == 0 && (segment.p_flags & PF_X))
			range_map_add(file->code, segment.p_vaddr,
				      segment.p_vaddr + segment.p_memsz, i);
	}
}

static void link_object(ElfFile *file)
{
	uint64_t next_vaddr = 0;
	gsize loaded_bytes = 0;

	for (guint i = 0; i < file->sections->len; i++) {
		GElf_Shdr *header = &section_at(file, i)->public.header;

		header->sh_addr = relocatable_place(header, &next_vaddr);
		if (header->sh_type == SHT_RELA && section_at(file, header->sh_info))
			section_at(file, header->sh_info)->relocations = i;
	}
	for (guint i = 0; i < file->sections->len; i++) {
		const ElfSection *section = elf_file_section(file, i);
		const GElf_Shdr *header = &section->header;

		if (!(header->sh_flags & SHF_ALLOC) || header->sh_type == SHT_NOBITS)
			continue;
		/* Sections that overlap could otherwise be copied without bound. */
		Bytes bytes = elf_file_read_section(file, section);
		loaded_bytes += bytes.size_bytes;
		if (loaded_bytes > g_bytes_get_size(file->contents))
			return;
		add_load(file, (Load){ header->sh_addr, header->sh_offset, bytes });
	}
}

static void index_code(ElfFile *file)
{
	for (guint i = 0; i < file->sections->len; i++) {
		const GElf_Shdr *header = &elf_file_section(file, i)->header;

		if ((header->sh_flags & SHF_ALLOC) && (header->sh_flags & SHF_EXECINSTR))
			range_map_add(file->code, header->sh_addr,
				      header->sh_addr + header->sh_size, i);
	}
}

static bool read_header(ElfFile *file, GError **error)
{
	Bytes contents = elf_file_contents(file);

	elf_version(EV_CURRENT);
	file->elf = elf_memory((char *)contents.data, contents.size_bytes);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header))
		return error_set(error, "it is not an ELF file; name a program, a shared library "
					"or an object file");
	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_set(error, "it is big-endian; only little-endian files can be read");
	return true;
}

ElfFile *elf_file_create_from_bytes(GBytes *bytes, GError **error)
{
	g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
	const void *id = NULL;

	file->contents = g_bytes_ref(bytes);
	file->sections = g_array_new(FALSE, FALSE, sizeof(Section));
	file->loads = g_array_new(FALSE, FALSE, sizeof(Load));
	file->loads_by_address = range_map_create();
	file->code = range_map_create();
	if (!read_header(file, error))
		return NULL;
	read_section_headers(file);
	if (file->header.e_type == ET_REL)
		link_object(file);
	else
		read_segments(file);
	index_code(file);

	ssize_t id_bytes = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_bytes > 0)
		file->build_id = build_id_format((Bytes){ id, id_bytes });
	return g_steal_pointer(&file);
}

ElfFile *elf_file_create(int fd, GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
		error_set(error, "it is not a regular file");
		return NULL;
	}
	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, FALSE, &cause);
	if (!mapping) {
		error_set(error, "%s", cause->message);
		return NULL;
	}

	g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapping);
	ElfFile *file = elf_file_create_from_bytes(bytes, error);
	if (!file)
		return NULL;
	file->is_mapped = true;
	file->identity = g_strdup_printf(
		"%jx:%ju:%jd:%jd.%09ld:%jd.%09ld:%s", (uintmax_t)status.st_dev,
		(uintmax_t)status.st_ino, (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
		status.st_mtim.tv_nsec, (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
		file->build_id ? file->build_id : "");
	return file;
}

ElfFile *elf_file_open(int root_fd, const char *path)
{
	g_auto(Fd) fd = root_open_file(root_fd, path);

	return fd >= 0 ? elf_file_create(fd, NULL) : NULL;
}

void elf_file_destroy(ElfFile *file)
{
	for (guint i = 0; i < file->sections->len; i++)
		g_bytes_unref(section_at(file, i)->cooked);
	g_array_unref(file->sections);
	g_array_unref(file->loads);
	range_map_destroy(file->loads_by_address);
	range_map_destroy(file->code);
	elf_end(file->elf);
	g_bytes_unref(file->contents);
	g_free(file->build_id);
	g_free(file->identity);
	g_free(file->fault);
	g_free(file);
}

void elf_file_use_spill(ElfFile *file, Spill *spill)
{
	file->spill = spill;
}

Elf *elf_file_handle(const ElfFile *file)
{
	return file->elf;
}

const GElf_Ehdr *elf_file_header(const ElfFile *file)
{
	return &file->header;
}

guint elf_file_pointer_bytes(const ElfFile *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

Bytes elf_file_contents(const ElfFile *file)
{
	return bytes_of(file->contents);
}

const char *elf_file_build_id(const ElfFile *file)
{
	return file->build_id;
}

const char *elf_file_identity(const ElfFile *file)
{
	return file->identity ? file->identity : "";
}

const char *elf_file_fault(const ElfFile *file)
{
	return file->fault;
}

const ElfSection *elf_file_section(const ElfFile *file, gsize index)
{
	const Section *section = section_at(file, index);

	return section ? &section->public : NULL;
}

static bool is_gnu_compressed(const ElfSection *section)
{
	return g_str_has_prefix(section->name, ".zdebug_");
}

const ElfSection *elf_file_find_section(const ElfFile *file, const char *name)
{
	for (guint i = 0; i < file->sections->len; i++) {
		const ElfSection *section = elf_file_section(file, i);

		/* An object keeps each type unit in a .debug_info of its own, in a group. */
		if (section->header.sh_type == SHT_NOBITS || section->header.sh_size == 0 ||
		    (section->header.sh_flags & SHF_GROUP))
			continue;
		if (g_str_equal(section->name + (is_gnu_compressed(section) ? 2 : 0),
				name + (is_gnu_compressed(section) ? 1 : 0)))
			return section;
	}
	return NULL;
}

/* The pages of a mapped file come back if they are read again. */
static void drop_pages(const ElfFile *file, Bytes bytes)
{
	gsize before_bytes = (uintptr_t)bytes.data % sysconf(_SC_PAGESIZE);

	if (file->is_mapped && bytes.data)
		madvise((void *)(bytes.data - before_bytes), before_bytes + bytes.size_bytes,
			MADV_DONTNEED);
}

static GBytes *unpack(ElfFile *file, const ElfSection *section, Bytes stored)
{
	g_autoptr(GError) error = NULL;
	Cursor cursor = cursor_at(stored, 0);
	guint word_bytes = elf_file_pointer_bytes(file);
	uint32_t codec = CODEC_ZLIB;
	uint64_t size_bytes;

	if (section->header.sh_flags & SHF_COMPRESSED) {
		codec = (uint32_t)cursor_uint(&cursor, word_bytes);
		size_bytes = cursor_uint(&cursor, word_bytes);
		cursor_take(&cursor, word_bytes);
	} else {
		cursor_take(&cursor, strlen("ZLIB"));
		size_bytes = __builtin_bswap64(cursor_uint(&cursor, 8));
	}

	Bytes packed = cursor_take(&cursor, cursor_left(&cursor));
	GBytes *unpacked = compression_unpack(codec, packed, size_bytes, file->spill, &error);
	drop_pages(file, packed);
	if (!unpacked && !file->fault)
		file->fault = g_strdup_printf("cannot read %s: %s", section->name, error->message);
	return unpacked ? unpacked : g_bytes_new(NULL, 0);
}

Bytes elf_file_read_section(ElfFile *file, const ElfSection *section)
{
	if (!section || section->header.sh_type == SHT_NOBITS)
		return (Bytes){ 0 };

	Section *own = section_at(file, section->index);
	Bytes stored = bytes_slice(elf_file_contents(file), section->header.sh_offset,
				   section->header.sh_size);
	if (own->cooked)
		return bytes_of(own->cooked);
	if ((section->header.sh_flags & SHF_COMPRESSED) || is_gnu_compressed(section))
		own->cooked = unpack(file, section, stored);
	else if (own->relocations)
		own->cooked = g_bytes_new(stored.data, stored.size_bytes);
	else
		return stored;

	Bytes cooked = bytes_of(own->cooked);
	if (own->relocations)
		relocatable_apply(file, elf_file_section(file, own->relocations),
				  (guint8 *)cooked.data, cooked.size_bytes);
	return cooked;
}

Bytes elf_file_read_named(ElfFile *file, const char *name)
{
	return elf_file_read_section(file, elf_file_find_section(file, name));
}

bool elf_file_find_segment(const ElfFile *file, guint32 type, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(file->elf, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

bool elf_file_find_vaddr(const ElfFile *file, FileOffset offset, ElfVaddr *vaddr)
{
	for (guint i = 0; i < file->loads->len; i++) {
		const Load *load = &g_array_index(file->loads, Load, i);
		uint64_t into_bytes = offset.value - load->file_offset;

		if (offset.value >= load->file_offset && into_bytes < load->bytes.size_bytes) {
			*vaddr = (ElfVaddr){ load->elf_vaddr + into_bytes };
			return true;
		}
	}
	return false;
}

Bytes elf_file_bytes_at(const ElfFile *file, ElfVaddr address)
{
	guint index = range_map_find(file->loads_by_address, address.value, NULL);

	if (index == RANGE_MAP_NONE)
		return (Bytes){ 0 };

	const Load *load = &g_array_index(file->loads, Load, index);
	return bytes_from(load->bytes, address.value - load->elf_vaddr);
}

uint64_t elf_file_code_end(const ElfFile *file, uint64_t elf_vaddr)
{
	uint64_t end = UINT64_MAX;

	/* Linkers move the debug information of discarded code to address 0. */
	if (elf_vaddr == 0 && file->header.e_type != ET_REL)
		return 0;
	return range_map_find(file->code, elf_vaddr, &end) == RANGE_MAP_NONE ? 0 : end;
}
