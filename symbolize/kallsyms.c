#include "symbolize/kallsyms.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/search.h"
#include "symbolize/symbol_table.h"

#define READ_BYTES 65536
/* Past this, an address is in a gap after the last function of a module. */
#define MAX_FUNCTION_BYTES (256 << 10)

typedef struct {
	uint64_t elf_vaddr;
	guint32 name_offset;
	char type;
} Entry;

typedef struct {
	ImageFunction function;
	ElfRange range;
	const char *no_aliases[1];
} KernelFunction;

struct Kallsyms {
	GArray *entries; /* By address. */
	GString *names;
	GHashTable *functions; /* By Entry. */
};

static bool is_code(const Entry *entry)
{
	return g_ascii_tolower(entry->type) == 't' || g_ascii_tolower(entry->type) == 'w';
}

/* `ADDRESS TYPE NAME`, then perhaps a tab and `[MODULE]`. */
static void add_line(Kallsyms *kallsyms, const char *line)
{
	char *rest = NULL;
	Entry entry = { g_ascii_strtoull(line, &rest, 16), kallsyms->names->len, 0 };

	if (entry.elf_vaddr == 0 || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;
	entry.type = rest[1];

	const char *name = rest + 3;
	/* These mark padding and the end of the text: they end a function, and start none. */
	if (g_str_has_prefix(name, "__pfx_") || g_str_equal(name, "_etext") ||
	    g_str_equal(name, "_einittext"))
		entry.type = '-';
	if (is_code(&entry)) {
		g_string_append_len(kallsyms->names, name, (gssize)strcspn(name, "\t\r "));
		g_string_append_c(kallsyms->names, '\0');
	}
	g_array_append_val(kallsyms->entries, entry);
}

static bool read_entries(Kallsyms *kallsyms, int fd, GError **error)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	g_autofree char *chunk = g_malloc(READ_BYTES);

	for (off_t offset = 0;;) {
		ssize_t read_bytes = TEMP_FAILURE_RETRY(pread(fd, chunk, READ_BYTES, offset));

		if (read_bytes < 0)
			return error_set_errno(error, "cannot read the kernel's symbols");
		if (read_bytes == 0)
			return true;
		offset += read_bytes;
		g_string_append_len(pending, chunk, read_bytes);

		char *line = pending->str;
		for (char *end; (end = strchr(line, '\n')); line = end + 1) {
			*end = '\0';
			add_line(kallsyms, line);
		}
		g_string_erase(pending, 0, line - pending->str);
	}
}

static Symbol symbol_of(const Entry *entry, const char *names)
{
	return (Symbol){ .name = names + entry->name_offset,
			 .type = STT_FUNC,
			 .binding = entry->type == 't' ? STB_LOCAL : STB_GLOBAL };
}

/* A search lands on the last entry at an address, so the best name goes there. */
static int compare_entries(const void *left, const void *right, void *names)
{
	const Entry *a = left, *b = right;

	if (a->elf_vaddr != b->elf_vaddr)
		return a->elf_vaddr < b->elf_vaddr ? -1 : 1;
	if (!is_code(a) || !is_code(b))
		return is_code(a) - is_code(b);

	Symbol a_symbol = symbol_of(a, names), b_symbol = symbol_of(b, names);
	return symbol_compare_names(&b_symbol, &a_symbol);
}

Kallsyms *kallsyms_create(int fd, GError **error)
{
	g_autoptr(Kallsyms) kallsyms = g_new0(Kallsyms, 1);

	kallsyms->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	kallsyms->names = g_string_new(NULL);
	kallsyms->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!read_entries(kallsyms, fd, error))
		return NULL;
	if (kallsyms->entries->len == 0) {
		error_set(error, "the kernel hides its symbols' addresses; run as root, with "
				 "kernel.kptr_restrict below 2");
		return NULL;
	}
	g_array_sort_with_data(kallsyms->entries, compare_entries, kallsyms->names->str);
	return g_steal_pointer(&kallsyms);
}

void kallsyms_destroy(Kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_array_unref(kallsyms->entries);
	g_string_free(kallsyms->names, TRUE);
	g_hash_table_unref(kallsyms->functions);
	g_free(kallsyms);
}

static const ImageFunction *make_function(Kallsyms *kallsyms, const Entry *entry, ElfRange range)
{
	KernelFunction *made = g_hash_table_lookup(kallsyms->functions, entry);

	if (made)
		return &made->function;
	made = g_new0(KernelFunction, 1);
	made->range = range;
	made->function = (ImageFunction){ .name = kallsyms->names->str + entry->name_offset,
					  .linkage_name = kallsyms->names->str + entry->name_offset,
					  .aliases = made->no_aliases,
					  .entry = range.start,
					  .ranges = &made->range,
					  .range_count = 1 };
	g_hash_table_insert(kallsyms->functions, (gpointer)entry, made);
	return &made->function;
}

const ImageFunction *kallsyms_find_function(Kallsyms *kallsyms, ElfVaddr address)
{
	const Entry *entries = (const Entry *)kallsyms->entries->data;
	guint low = SEARCH_LAST_AT_MOST(entries, kallsyms->entries->len, elf_vaddr, address.value);
	guint high = low + 1;

	uint64_t end = high < kallsyms->entries->len ? entries[high].elf_vaddr : UINT64_MAX;
	ElfRange range = { { entries[low].elf_vaddr },
			   MIN(end - entries[low].elf_vaddr, MAX_FUNCTION_BYTES) };
	if (!is_code(&entries[low]) || !elf_range_contains(range, address))
		return NULL;
	return make_function(kallsyms, &entries[low], range);
}
