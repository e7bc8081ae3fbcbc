#include "symbolize/unwind_rows.h"

#include <dwarf.h>

#include "base/compare.h"
#include "base/unwind_table.h"
#include "symbolize/eh_frame.h"

#define RETURN_ADDRESS_COLUMN 16
#define COLUMN_COUNT 17
#define MAX_REMEMBERED 16

typedef enum {
	AT_SAME,
	AT_NOWHERE,
	AT_FRAME,
	AT_RBP,
	AT_REGISTER,
	AT_UNKNOWN
} Where;

/* Where the caller's value of a register is. */
typedef struct {
	Where where;
	gint64 value; /* An offset, or a register's number. */
} Place;

typedef struct {
	UnwindRow frame; /* Only what gives the frame address. */
	Place places[COLUMN_COUNT];
} Rules;

typedef struct {
	const FrameEntry *entry;
	GArray *rows;
	guint64 start_offset;
	guint64 into_bytes;
	Rules now;
	Rules initial;
	Rules remembered[MAX_REMEMBERED];
	guint remembered_count;
} Run;

static UnwindRow reduce(const Rules *rules)
{
	Place returns = rules->places[RETURN_ADDRESS_COLUMN];
	UnwindRow row = rules->frame;

	if (returns.where == AT_NOWHERE)
		return (UnwindRow){ .kind = UNWIND_END };
	if (returns.where == AT_REGISTER && row.kind == UNWIND_REGISTER &&
	    row.base == REGISTER_RSP && (guint64)returns.value < REGISTER_COUNT) {
		row.kind = UNWIND_LINKED;
		row.base = returns.value;
	} else if (returns.where != AT_FRAME || returns.value != -8) {
		return (UnwindRow){ .kind = UNWIND_NONE };
	}

	row.saved_below_rbp = rules->places[REGISTER_RBP].where == AT_RBP;
	for (guint i = 0; i < UNWIND_SAVED_COUNT; i++) {
		Place place = rules->places[UNWIND_SAVED_REGISTER(i)];

		if (place.where == (row.saved_below_rbp ? AT_RBP : AT_FRAME))
			row.saved[i] = unwind_saved_at((gint64)(0 - (guint64)place.value));
		else
			row.saved[i] = place.where == AT_SAME ? SAVED_UNCHANGED : SAVED_LOST;
	}
	return row;
}

/* The rules hold for this many more bytes. */
static void advance(Run *run, guint64 size_bytes)
{
	guint64 left_bytes = run->entry->range.size_bytes - run->into_bytes;

	if (size_bytes == 0 || left_bytes == 0)
		return;

	UnwindRow row = run->entry->is_signal_frame ? (UnwindRow){ .kind = UNWIND_SIGNAL }
						    : reduce(&run->now);
	row.file_offset = run->start_offset + run->into_bytes;
	unwind_rows_add(run->rows, row);
	run->into_bytes += MIN(size_bytes, left_bytes);
}

static void set_place(Run *run, guint64 column, Where where, guint64 value)
{
	if (column < COLUMN_COUNT)
		run->now.places[column] = (Place){ where, (gint64)value };
}

static void restore_place(Run *run, guint64 column)
{
	if (column < COLUMN_COUNT)
		run->now.places[column] = run->initial.places[column];
}

static void set_frame(Run *run, guint64 base, guint64 offset)
{
	bool fits = base < REGISTER_COUNT && offset == (guint64)(gint32)offset;

	run->now.frame = (UnwindRow){ .kind = fits ? UNWIND_REGISTER : UNWIND_NONE,
				      .base = base % REGISTER_COUNT,
				      .offset = (gint32)offset };
}

/* Compilers and linkers write only two kinds: a PLT's, and a pointer that a realigned frame keeps.
 */
static UnwindRow match_frame_expression(Bytes expression)
{
	static const guint8 plt_start[] = {
		DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and
	};
	Cursor cursor = cursor_at(expression, 0);

	if (expression.size_bytes == 11 &&
	    memcmp(expression.data, plt_start, sizeof(plt_start)) == 0)
		return (UnwindRow){ .kind = UNWIND_PLT,
				    .base = REGISTER_RSP,
				    .offset = expression.data[sizeof(plt_start)] - DW_OP_lit0 };

	guint64 base = cursor_uint(&cursor, 1) - DW_OP_breg0;
	guint64 slot = cursor_sleb(&cursor);
	bool reads = cursor_uint(&cursor, 1) == DW_OP_deref;
	bool adds = cursor_left(&cursor) > 0 && *cursor.at == DW_OP_plus_uconst;
	guint64 addend = adds && cursor_take(&cursor, 1).data ? cursor_uleb(&cursor) : 0;

	if (!reads || cursor.failed || cursor_left(&cursor) > 0 || base >= REGISTER_COUNT ||
	    slot != (guint64)(gint16)slot || addend > G_MAXUINT16)
		return (UnwindRow){ .kind = UNWIND_NONE };
	return (UnwindRow){
		.kind = UNWIND_POINTER, .base = base, .slot = (gint16)slot, .addend = addend
	};
}

static void match_place_expression(Run *run, guint64 column, Bytes expression)
{
	Cursor cursor = cursor_at(expression, 0);
	bool from_rbp = cursor_uint(&cursor, 1) == DW_OP_breg6;
	guint64 offset = cursor_sleb(&cursor);

	set_place(run, column, from_rbp && cursor_left(&cursor) == 0 ? AT_RBP : AT_UNKNOWN, offset);
}

static Bytes take_expression(Cursor *cursor)
{
	return cursor_take(cursor, cursor_uleb(cursor));
}

/* The instructions that name a register first. */
static void run_on_column(Run *run, guint8 opcode, Cursor *cursor)
{
	guint64 factor = run->entry->data_factor;
	guint64 column = cursor_uleb(cursor);

	switch (opcode) {
	case DW_CFA_offset_extended:
		return set_place(run, column, AT_FRAME, cursor_uleb(cursor) * factor);
	case DW_CFA_offset_extended_sf:
		return set_place(run, column, AT_FRAME, cursor_sleb(cursor) * factor);
	case DW_CFA_restore_extended:
		return restore_place(run, column);
	case DW_CFA_undefined:
		return set_place(run, column, AT_NOWHERE, 0);
	case DW_CFA_same_value:
		return set_place(run, column, AT_SAME, 0);
	case DW_CFA_register:
		return set_place(run, column, AT_REGISTER, cursor_uleb(cursor));
	case DW_CFA_expression:
		return match_place_expression(run, column, take_expression(cursor));
	case DW_CFA_val_expression:
		return set_place(run, column, AT_UNKNOWN, take_expression(cursor).size_bytes);
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return set_place(run, column, AT_UNKNOWN, cursor_uleb(cursor));
	case DW_CFA_def_cfa:
		return set_frame(run, column, cursor_uleb(cursor));
	case DW_CFA_def_cfa_sf:
		return set_frame(run, column, cursor_sleb(cursor) * factor);
	case DW_CFA_def_cfa_register:
		return set_frame(run, column, run->now.frame.offset);
	default:
		cursor_fail(cursor);
	}
}

static void run_extended(Run *run, guint8 opcode, Cursor *cursor)
{
	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(run, cursor_uint(cursor, 1 << (opcode - DW_CFA_advance_loc1)) *
				     run->entry->code_factor);
		break;
	case DW_CFA_remember_state:
		if (run->remembered_count == MAX_REMEMBERED)
			return cursor_fail(cursor);
		run->remembered[run->remembered_count++] = run->now;
		break;
	case DW_CFA_restore_state:
		if (run->remembered_count == 0)
			return cursor_fail(cursor);
		run->now = run->remembered[--run->remembered_count];
		break;
	case DW_CFA_def_cfa_offset:
		return set_frame(run, run->now.frame.base, cursor_uleb(cursor));
	case DW_CFA_def_cfa_offset_sf:
		return set_frame(run, run->now.frame.base,
				 cursor_sleb(cursor) * (guint64)run->entry->data_factor);
	case DW_CFA_def_cfa_expression:
		run->now.frame = match_frame_expression(take_expression(cursor));
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(cursor);
		break;
	default:
		run_on_column(run, opcode, cursor);
	}
}

/* False at an instruction that cannot be followed. */
static bool run_program(Run *run, Bytes program)
{
	Cursor cursor = { program.data, program.data + program.size_bytes, false };

	while (cursor_left(&cursor) > 0) {
		guint8 opcode = cursor_uint(&cursor, 1);
		guint operand = opcode & 0x3f;

		if ((opcode & 0xc0) == DW_CFA_advance_loc)
			advance(run, operand * run->entry->code_factor);
		else if ((opcode & 0xc0) == DW_CFA_offset)
			set_place(run, operand, AT_FRAME,
				  cursor_uleb(&cursor) * (guint64)run->entry->data_factor);
		else if ((opcode & 0xc0) == DW_CFA_restore)
			restore_place(run, operand);
		else
			run_extended(run, opcode, &cursor);
	}
	return !cursor.failed;
}

static void add_entry(Run *run, const FrameEntry *entry, guint64 start_offset)
{
	run->entry = entry;
	run->start_offset = start_offset;
	run->into_bytes = run->remembered_count = 0;
	run->now = (Rules){ .frame.kind = UNWIND_NONE };

	bool followed = run_program(run, entry->initial);
	run->initial = run->now;
	if (!followed || !run_program(run, entry->instructions))
		run->now = (Rules){ .frame.kind = UNWIND_NONE };
	advance(run, G_MAXUINT64);
	unwind_rows_add(run->rows, (UnwindRow){ .file_offset = start_offset + run->into_bytes });
}

bool unwind_rows_find_offset(const ElfFile *file, ElfRange range, guint64 *offset)
{
	Bytes code = elf_file_bytes_at(file, range.start);

	*offset = (uintptr_t)code.data - (uintptr_t)elf_file_contents(file).data;
	return code.data && range.size_bytes <= code.size_bytes && *offset < G_MAXUINT32 &&
	       range.size_bytes < G_MAXUINT32 - *offset;
}

static int compare_entries(const void *left, const void *right)
{
	guint64 a = ((const FrameEntry *)left)->range.start.value;
	guint64 b = ((const FrameEntry *)right)->range.start.value;

	return COMPARE(a, b);
}

/* The dynamic loader's first code has no entry, and nothing calls it. */
static void mark_start(const ElfFile *file, GArray *rows)
{
	ElfRange start = { { elf_file_header(file)->e_entry }, 1 };
	guint64 offset = 0;

	if (start.start.value == 0 || !unwind_rows_find_offset(file, start, &offset))
		return;
	for (guint i = rows->len; i-- > 0;) {
		UnwindRow *row = &g_array_index(rows, UnwindRow, i);

		if (row->file_offset > offset)
			continue;
		if (row->kind == UNWIND_UNREAD && offset - row->file_offset < 64 &&
		    i + 1 < rows->len && row[1].file_offset - offset < 256)
			row->kind = UNWIND_END;
		return;
	}
}

GArray *unwind_rows_read(ElfFile *file)
{
	g_autofree Run *run = g_new0(Run, 1);
	guint64 done_offset = 0;

	run->rows = unwind_rows_create();

	g_autoptr(GArray) entries = eh_frame_list_entries(file, true);
	g_array_sort(entries, compare_entries);
	for (guint i = 0; i < entries->len && run->rows->len < UNWIND_MAX_ROWS / 2; i++) {
		const FrameEntry *entry = &g_array_index(entries, FrameEntry, i);
		guint64 offset = 0;

		if (!unwind_rows_find_offset(file, entry->range, &offset) || offset < done_offset)
			continue;
		add_entry(run, entry, offset);
		done_offset = offset + entry->range.size_bytes;
	}
	mark_start(file, run->rows);
	return run->rows;
}
