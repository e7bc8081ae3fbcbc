#include "symbolize/line_table.h"

#include <dwarf.h>

#include "base/search.h"
#include "symbolize/range_map.h"

#define LENGTH_IS_64_BIT 0xffffffff

typedef struct {
	const char *name;
	uint64_t folder;
} Entry;

typedef struct {
	guint32 offset; /* From the start of its sequence. */
	SourcePlace place;
} Row;

typedef struct {
	uint64_t elf_vaddr;
	guint first_row;
	guint end_row;
	guint first_opening;
	guint end_opening;
} Sequence;

struct LineTable {
	LineTableSource source;
	guint version;
	guint offset_bytes;
	guint instruction_bytes;
	bool starts_as_statement;
	int line_base;
	guint line_range;
	guint opcode_base;
	Bytes operand_counts;
	Bytes program;
	GArray *folders;
	GArray *files;

	/* NULL until the program has run. */
	Row *rows;
	GArray *openings; /* Rows that a later one at their address hides. */
	GArray *sequences;
	RangeMap *sequences_by_address;
};

typedef struct {
	uint64_t elf_vaddr;
	SourcePlace place;
	bool is_statement;
	Row statement; /* The last row that started one. */
	Sequence sequence;
	guint row_count;
	guint row_capacity;
} Machine;

/* Reads one field of a version 5 entry, which is a string or a number. */
static const char *read_field(const LineTable *table, Cursor *header, uint64_t form,
			      uint64_t *number)
{
	const Bytes *sections = table->source.sections->of;

	switch (form) {
	case DW_FORM_string:
		return cursor_string(header);
	case DW_FORM_line_strp:
		return bytes_string(sections[DWARF_LINE_STR],
				    cursor_uint(header, table->offset_bytes));
	case DW_FORM_strp:
		return bytes_string(sections[DWARF_STR], cursor_uint(header, table->offset_bytes));
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return bytes_string(table->source.shared_strings,
				    cursor_uint(header, table->offset_bytes));
	case DW_FORM_udata:
		*number = cursor_uleb(header);
		return NULL;
	case DW_FORM_data1:
		*number = cursor_uint(header, 1);
		return NULL;
	case DW_FORM_data2:
		*number = cursor_uint(header, 2);
		return NULL;
	case DW_FORM_data4:
		*number = cursor_uint(header, 4);
		return NULL;
	case DW_FORM_data8:
		*number = cursor_uint(header, 8);
		return NULL;
	case DW_FORM_data16:
		cursor_take(header, 16);
		return NULL;
	case DW_FORM_block:
		cursor_take(header, cursor_uleb(header));
		return NULL;
	default:
		cursor_fail(header);
		return NULL;
	}
}

static void read_described_entries(const LineTable *table, Cursor *header, GArray *entries)
{
	guint field_count = cursor_uint(header, 1);
	Cursor formats = *header;

	for (guint i = 0; i < 2 * field_count; i++)
		cursor_uleb(header);
	for (uint64_t left = cursor_uleb(header); left > 0 && field_count > 0; left--) {
		Cursor format = formats;
		Entry entry = { 0 };

		for (guint i = 0; i < field_count; i++) {
			uint64_t content = cursor_uleb(&format), number = 0;
			const char *text = read_field(table, header, cursor_uleb(&format), &number);

			if (content == DW_LNCT_path)
				entry.name = text;
			else if (content == DW_LNCT_directory_index)
				entry.folder = number;
		}
		if (header->failed)
			return;
		g_array_append_val(entries, entry);
	}
}

/* Before version 5, both lists count from 1. */
static void read_plain_entries(Cursor *header, GArray *entries, bool are_files)
{
	Entry entry = { 0 };

	g_array_append_val(entries, entry);
	while ((entry.name = cursor_string(header)) && *entry.name) {
		if (are_files) {
			entry.folder = cursor_uleb(header);
			cursor_uleb(header); /* Time. */
			cursor_uleb(header); /* Size. */
		}
		g_array_append_val(entries, entry);
	}
}

static void read_header(LineTable *table)
{
	Cursor section = cursor_at(table->source.sections->of[DWARF_LINE], table->source.offset);
	uint64_t length_bytes = cursor_uint(&section, 4);

	table->offset_bytes = length_bytes == LENGTH_IS_64_BIT ? 8 : 4;
	if (length_bytes == LENGTH_IS_64_BIT)
		length_bytes = cursor_uint(&section, 8);

	Cursor unit = cursor_at(cursor_take(&section, length_bytes), 0);
	table->version = cursor_uint(&unit, 2);
	if (table->version < 2 || table->version > 5)
		return;
	cursor_take(&unit, table->version >= 5 ? 2 : 0); /* Address and segment sizes. */

	Cursor header = cursor_at(cursor_take(&unit, cursor_uint(&unit, table->offset_bytes)), 0);
	table->instruction_bytes = cursor_uint(&header, 1);
	cursor_take(&header, table->version >= 4 ? 1 : 0); /* VLIW width. */
	table->starts_as_statement = cursor_uint(&header, 1);
	table->line_base = (int)(cursor_uint(&header, 1) ^ 0x80) - 0x80;
	table->line_range = cursor_uint(&header, 1);
	table->opcode_base = cursor_uint(&header, 1);
	table->operand_counts = cursor_take(&header, table->opcode_base - 1);
	if (header.failed || table->line_range == 0)
		return;
	table->program = cursor_take(&unit, cursor_left(&unit));
	if (table->version >= 5) {
		read_described_entries(table, &header, table->folders);
		read_described_entries(table, &header, table->files);
	} else {
		read_plain_entries(&header, table->folders, false);
		read_plain_entries(&header, table->files, true);
	}
}

LineTable *line_table_create(const LineTableSource *source)
{
	LineTable *table = g_new0(LineTable, 1);

	table->source = *source;
	table->folders = g_array_new(FALSE, FALSE, sizeof(Entry));
	table->files = g_array_new(FALSE, FALSE, sizeof(Entry));
	read_header(table);
	return table;
}

void line_table_destroy(LineTable *table)
{
	g_array_unref(table->folders);
	g_array_unref(table->files);
	g_free(table->rows);
	g_clear_pointer(&table->openings, g_array_unref);
	g_clear_pointer(&table->sequences, g_array_unref);
	g_clear_pointer(&table->sequences_by_address, range_map_destroy);
	g_free(table);
}

char *line_table_path(const LineTable *table, guint file)
{
	const Entry *entry =
		file < table->files->len ? &g_array_index(table->files, Entry, file) : NULL;

	if (!entry || !entry->name)
		return NULL;
	if (g_path_is_absolute(entry->name))
		return g_strdup(entry->name);

	const char *folder = entry->folder < table->folders->len
				     ? g_array_index(table->folders, Entry, entry->folder).name
				     : NULL;
	const char *base = table->source.compile_folder;
	/* From version 5 on, folder 0 is the compile folder itself. */
	if (folder && (g_path_is_absolute(folder) || (entry->folder == 0 && *folder)))
		base = NULL;
	return g_build_filename(base ? base : "", folder ? folder : "", entry->name, NULL);
}

static inline void note_statement(LineTable *table, Machine *machine, Row row)
{
	const Row *last = &machine->statement;

	if (last->offset == row.offset && last->place.file == row.place.file && last->place.line &&
	    last->place.line < row.place.line && last->place.column < row.place.column)
		g_array_append_val(table->openings, *last);
	machine->statement = row;
}

static inline void add_row(LineTable *table, Machine *machine)
{
	bool is_first = machine->row_count == machine->sequence.first_row;

	if (is_first)
		machine->sequence.elf_vaddr = machine->elf_vaddr;

	uint64_t offset = machine->elf_vaddr - machine->sequence.elf_vaddr;
	if (!is_first) {
		guint32 last_offset = table->rows[machine->row_count - 1].offset;

		if (offset < last_offset || offset > G_MAXUINT32)
			return;
		/* Of several rows at one address, only the last describes an instruction. */
		if (offset == last_offset)
			machine->row_count--;
	}
	if (machine->row_count == machine->row_capacity) {
		machine->row_capacity = MAX(2 * machine->row_capacity, 256);
		table->rows = g_renew(Row, table->rows, machine->row_capacity);
	}
	table->rows[machine->row_count++] = (Row){ offset, machine->place };
	if (machine->is_statement)
		note_statement(table, machine, (Row){ offset, machine->place });
}

static void start_sequence(const LineTable *table, Machine *machine)
{
	machine->elf_vaddr = 0;
	machine->place = (SourcePlace){ .file = 1, .line = 1 };
	machine->sequence = (Sequence){ .first_row = machine->row_count,
					.first_opening = table->openings->len };
	machine->is_statement = table->starts_as_statement;
	machine->statement = (Row){ 0 };
}

static void end_sequence(LineTable *table, Machine *machine, const ElfFile *code)
{
	Sequence *sequence = &machine->sequence;

	sequence->end_row = machine->row_count;
	sequence->end_opening = table->openings->len;
	if (sequence->end_row > sequence->first_row &&
	    elf_file_code_end(code, sequence->elf_vaddr) != 0) {
		range_map_add(table->sequences_by_address, sequence->elf_vaddr, machine->elf_vaddr,
			      table->sequences->len);
		g_array_append_val(table->sequences, *sequence);
	} else {
		machine->row_count = sequence->first_row;
	}
	start_sequence(table, machine);
}

static void run_extended(LineTable *table, Machine *machine, Cursor *program, const ElfFile *code)
{
	Cursor operation = cursor_at(cursor_take(program, cursor_uleb(program)), 0);
	guint opcode = cursor_uint(&operation, 1);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(table, machine, code);
	else if (opcode == DW_LNE_set_address)
		machine->elf_vaddr = cursor_uint(&operation, cursor_left(&operation));
}

static void run_standard(LineTable *table, Machine *machine, Cursor *program, guint opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		add_row(table, machine);
		break;
	case DW_LNS_advance_pc:
		machine->elf_vaddr += cursor_uleb(program) * table->instruction_bytes;
		break;
	case DW_LNS_advance_line:
		machine->place.line += cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		machine->place.file = cursor_uleb(program);
		break;
	case DW_LNS_set_column:
		machine->place.column = cursor_uleb(program);
		break;
	case DW_LNS_negate_stmt:
		machine->is_statement = !machine->is_statement;
		break;
	case DW_LNS_const_add_pc:
		machine->elf_vaddr += (uint64_t)((255 - table->opcode_base) / table->line_range) *
				      table->instruction_bytes;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->elf_vaddr += cursor_uint(program, 2);
		break;
	default:
		for (guint i = 0; i < table->operand_counts.data[opcode - 1] && !program->failed;
		     i++)
			cursor_uleb(program);
	}
}

static void run_program(LineTable *table, const ElfFile *code)
{
	Cursor program = cursor_at(table->program, 0);
	Machine machine = { 0 };

	table->sequences = g_array_new(FALSE, FALSE, sizeof(Sequence));
	table->sequences_by_address = range_map_create();
	table->openings = g_array_new(FALSE, FALSE, sizeof(Row));
	start_sequence(table, &machine);
	while (program.at != program.end) {
		guint opcode = *program.at++;

		if (opcode >= table->opcode_base) {
			guint step = opcode - table->opcode_base;

			machine.elf_vaddr +=
				(uint64_t)(step / table->line_range) * table->instruction_bytes;
			machine.place.line += table->line_base + step % table->line_range;
			add_row(table, &machine);
		} else if (opcode == 0) {
			run_extended(table, &machine, &program, code);
		} else {
			run_standard(table, &machine, &program, opcode);
		}
	}
	table->rows = g_renew(Row, table->rows, MAX(machine.row_count, 1));
}

bool line_table_find(LineTable *table, const ElfFile *code, ElfVaddr address, SourcePlace *place,
		     uint64_t *limit)
{
	if (!table->sequences)
		run_program(table, code);

	guint index = range_map_find(table->sequences_by_address, address.value, limit);
	if (index == RANGE_MAP_NONE)
		return false;

	const Sequence *sequence = &g_array_index(table->sequences, Sequence, index);
	guint low = sequence->first_row +
		    SEARCH_LAST_AT_MOST(table->rows + sequence->first_row,
					sequence->end_row - sequence->first_row, offset,
					address.value - sequence->elf_vaddr);
	guint high = low + 1;
	if (high < sequence->end_row)
		*limit = MIN(*limit, sequence->elf_vaddr + table->rows[high].offset);
	*place = table->rows[low].place;
	return true;
}

bool line_table_find_opening(const LineTable *table, ElfVaddr address, guint index,
			     SourcePlace *place)
{
	guint number = table->sequences
			       ? range_map_find(table->sequences_by_address, address.value, NULL)
			       : RANGE_MAP_NONE;
	if (number == RANGE_MAP_NONE)
		return false;

	const Sequence *sequence = &g_array_index(table->sequences, Sequence, number);
	guint count = sequence->end_opening - sequence->first_opening;
	if (count == 0)
		return false;

	const Row *rows = &g_array_index(table->openings, Row, sequence->first_opening);
	uint64_t wanted = address.value - sequence->elf_vaddr;
	guint last = SEARCH_LAST_AT_MOST(rows, count, offset, wanted);
	if (index > last || rows[last - index].offset != wanted)
		return false;
	*place = rows[last - index].place;
	return true;
}
