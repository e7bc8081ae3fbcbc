#include "symbolize/go_table.h"

#include "base/search.h"
#include "symbolize/slots.h"

#define MAX_NAME_BYTES (16 << 10)

/* The runtime's `moduledata` starts with the address of the table's header, and then that of the
 * names. These are its words. */
#define MODULE_NAMES 1
#define MODULE_TEXT 22

#define INDEX_ENTRY_BYTES 8
#define PCDATA_INLINED_CALL 2
#define FUNCDATA_INLINED_CALLS 3
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

typedef struct {
	guint32 magic;
	bool has_start_line;
	guint module_funcdata; /* The word with the base of the functions' other data. */
	guint call_bytes;
	guint call_name_offset; /* The site follows the name. */
} Layout;

static const Layout layouts[] = {
	{ 0xfffffff0, false, 38, 20, 12 }, /* Go 1.18 */
	{ 0xfffffff1, true, 40, 16, 4 },   /* Go 1.20 */
};

struct GoTable {
	const ElfFile *file;
	const Layout *layout;
	guint instruction_bytes;
	guint count;
	uint64_t text_vaddr;
	uint64_t funcdata_vaddr;
	Bytes names;
	Bytes file_offsets;
	Bytes files;
	Bytes runs;
	Bytes functions; /* An index with one entry more than there are functions, and then them. */
};

static guint32 read_u32(Bytes bytes, uint64_t offset)
{
	Cursor cursor = cursor_at(bytes, offset);

	return cursor_uint(&cursor, 4);
}

static uint64_t read_word(const ElfFile *file, const Slots *slots, uint64_t module, guint index)
{
	ElfVaddr slot = { module + (uint64_t)index * elf_file_pointer_bytes(file) }, value;

	return slots_read_pointer(slots, file, slot, &value) ? value.value : 0;
}

static const Layout *find_layout(guint32 magic)
{
	for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].magic == magic)
			return &layouts[i];
	return NULL;
}

/* False unless the runtime's description of the program lies at this address. */
static bool read_module(GoTable *table, const Slots *slots, uint64_t module)
{
	const ElfFile *file = table->file;
	uint64_t header_vaddr = read_word(file, slots, module, 0);
	Bytes all = elf_file_bytes_at(file, (ElfVaddr){ header_vaddr });
	Cursor header = cursor_at(all, 0);
	guint word_bytes = elf_file_pointer_bytes(file);
	GoTable found = { file, .layout = find_layout(cursor_uint(&header, 4)) };

	if (!found.layout)
		return false;
	cursor_take(&header, 2);
	found.instruction_bytes = cursor_uint(&header, 1);
	cursor_take(&header, 1);

	uint64_t count = cursor_uint(&header, word_bytes);
	/* The number of files, and a copy of the text's address that Go 1.26 leaves empty. */
	cursor_take(&header, 2ULL * word_bytes);

	uint64_t names_offset = cursor_uint(&header, word_bytes);
	found.names = bytes_from(all, names_offset);
	found.file_offsets = bytes_from(all, cursor_uint(&header, word_bytes));
	found.files = bytes_from(all, cursor_uint(&header, word_bytes));
	found.runs = bytes_from(all, cursor_uint(&header, word_bytes));
	found.functions = bytes_from(all, cursor_uint(&header, word_bytes));
	if (header.failed || count >= found.functions.size_bytes / INDEX_ENTRY_BYTES ||
	    read_word(file, slots, module, MODULE_NAMES) != header_vaddr + names_offset)
		return false;
	found.count = count;
	found.text_vaddr = read_word(file, slots, module, MODULE_TEXT);
	found.funcdata_vaddr = read_word(file, slots, module, found.layout->module_funcdata);
	*table = found;
	return true;
}

/* The table has a section of its own only in some builds, and lacks the addresses that it counts
 * from. The module has those, but no symbol is left to say where in its section it is. */
GoTable *go_table_create(const ElfFile *file)
{
	GoTable *table = g_new0(GoTable, 1);
	const ElfSection *section = elf_file_find_section(file, ".go.module")
					    ?: elf_file_find_section(file, ".noptrdata");

	table->file = file;
	if (!section)
		return table;

	Slots *slots = slots_create(file);
	ElfVaddr start = { section->header.sh_addr };
	uint64_t size_bytes =
		MIN(section->header.sh_size, elf_file_bytes_at(file, start).size_bytes);
	for (uint64_t at = 0; at < size_bytes && !read_module(table, slots, start.value + at);)
		at += elf_file_pointer_bytes(file);
	slots_destroy(slots);
	return table;
}

void go_table_destroy(GoTable *table)
{
	g_free(table);
}

guint go_table_count(const GoTable *table)
{
	return table->count;
}

static uint64_t entry_vaddr(const GoTable *table, guint index)
{
	return table->text_vaddr + read_u32(table->functions, (uint64_t)index * INDEX_ENTRY_BYTES);
}

static Bytes runs_at(const GoTable *table, guint32 offset)
{
	return offset ? bytes_from(table->runs, offset) : (Bytes){ 0 };
}

/* The linker pads up to the next function, and lists C functions with no runs at all. */
static uint64_t measure(const GoTable *table, const GoFunction *function, uint64_t room_bytes)
{
	GoRun run = go_table_runs(table, function, GO_FRAME_BYTES);

	while (run.end_bytes < room_bytes && go_run_advance(&run))
		continue;
	return run.end_bytes ? MIN(run.end_bytes, room_bytes) : room_bytes;
}

static void read_inlining(const GoTable *table, Bytes pcdata, Bytes funcdata, GoFunction *function)
{
	function->properties[GO_INLINED_CALL] =
		runs_at(table, read_u32(pcdata, 4ULL * PCDATA_INLINED_CALL));
	function->inlined_calls = elf_file_bytes_at(
		table->file, (ElfVaddr){ table->funcdata_vaddr +
					 read_u32(funcdata, 4ULL * FUNCDATA_INLINED_CALLS) });
}

/* NULL if it does not end in time. */
static const char *find_name(const GoTable *table, uint64_t offset)
{
	Bytes rest = bytes_from(table->names, offset);

	rest.size_bytes = MIN(rest.size_bytes, MAX_NAME_BYTES);
	return bytes_string(rest, 0);
}

bool go_table_get(const GoTable *table, guint index, GoFunction *function)
{
	Cursor record =
		cursor_at(table->functions,
			  read_u32(table->functions, (uint64_t)index * INDEX_ENTRY_BYTES + 4));
	uint64_t start = entry_vaddr(table, index), next = entry_vaddr(table, index + 1);

	cursor_take(&record, 4); /* The entry again. */
	*function = (GoFunction){ .name = find_name(table, cursor_uint(&record, 4)) };
	cursor_take(&record, 8); /* Of arguments and deferred calls. */
	for (GoProperty property = GO_FRAME_BYTES; property <= GO_LINE; property++)
		function->properties[property] = runs_at(table, cursor_uint(&record, 4));

	uint64_t pcdata_count = cursor_uint(&record, 4);
	function->first_file = cursor_uint(&record, 4);
	function->line = table->layout->has_start_line ? cursor_uint(&record, 4) : 0;
	cursor_take(&record, 1); /* A role in the runtime, numbered anew in each release. */

	guint flags = cursor_uint(&record, 2);
	function->starts_stack = flags & FLAG_TOP_FRAME;
	function->switches_stack = flags & FLAG_WRITES_SP;

	uint64_t funcdata_count = cursor_uint(&record, 1);
	Bytes pcdata = cursor_take(&record, 4 * pcdata_count);
	read_inlining(table, pcdata, cursor_take(&record, 4 * funcdata_count), function);
	if (record.failed || !function->name || !*function->name || next <= start)
		return false;
	function->range = (ElfRange){ { start }, measure(table, function, next - start) };
	return true;
}

bool go_table_find(const GoTable *table, ElfVaddr address, GoFunction *function, uint64_t *limit)
{
	guint begun = SEARCH_COUNT_WHILE(i, table->count, entry_vaddr(table, i) <= address.value);
	bool is_found = begun > 0 && go_table_get(table, begun - 1, function) &&
			elf_range_contains(function->range, address);

	if (is_found)
		*limit = MIN(*limit, function->range.start.value + function->range.size_bytes);
	else if (begun < table->count)
		*limit = MIN(*limit, entry_vaddr(table, begun));
	return is_found;
}

GoRun go_table_runs(const GoTable *table, const GoFunction *function, GoProperty property)
{
	return (GoRun){ .value = -1,
			.cursor = cursor_at(function->properties[property], 0),
			.instruction_bytes = table->instruction_bytes };
}

bool go_run_advance(GoRun *run)
{
	guint32 change = cursor_uleb(&run->cursor);

	/* Only the first run can keep the value that came before; elsewhere that ends the list. */
	if (change == 0 && run->end_bytes > 0)
		return false;

	guint64 size_bytes = (guint64)(guint32)cursor_uleb(&run->cursor) * run->instruction_bytes;
	if (size_bytes == 0)
		return false;
	/* The sign is in the lowest bit. */
	run->value = (gint32)((guint32)run->value + ((change >> 1) ^ (0 - (change & 1))));
	run->start_bytes = run->end_bytes;
	run->end_bytes += size_bytes;
	return true;
}

const char *go_table_file(const GoTable *table, const GoFunction *function, gint32 number)
{
	Cursor offset = cursor_at(table->file_offsets,
				  4 * ((uint64_t)function->first_file + (guint32)number));
	const char *path = bytes_string(table->files, cursor_uint(&offset, 4));

	return number >= 0 && !offset.failed ? path : NULL;
}

bool go_table_inlined_call(const GoTable *table, const GoFunction *function, gint32 number,
			   GoInlinedCall *call)
{
	const Layout *layout = table->layout;
	Cursor record =
		cursor_at(function->inlined_calls, (uint64_t)(guint32)number * layout->call_bytes +
							   layout->call_name_offset);
	guint32 name_offset = cursor_uint(&record, 4);
	/* A release may move the base of these records and keep its magic number. What is found
	 * then hardly ever leads to the start of a name, just after the end of another. */
	const char *before = name_offset ? find_name(table, name_offset - 1) : "";

	*call = (GoInlinedCall){ find_name(table, name_offset), cursor_uint(&record, 4) };
	return number >= 0 && !record.failed && call->name && before && !*before &&
	       call->site_bytes < function->range.size_bytes;
}
