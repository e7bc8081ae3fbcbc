#include "symbolize/go_unwind.h"

#include "base/unwind_table.h"
#include "symbolize/unwind_rows.h"

/* The return address, and rbp, which a function with a frame saves first. */
#define LINK_BYTES 16

/* Before Go 1.21 these two have no frame. rbp is then their caller's, a function of the runtime,
 * which the stack goes without. */
static bool returns_to_goroutine(const GoFunction *function, gint32 frame_bytes)
{
	return frame_bytes > 0 || g_str_equal(function->name, "runtime.systemstack") ||
	       g_str_equal(function->name, "runtime.asmcgocall");
}

static UnwindRow make_row(const GoFunction *function, gint32 frame_bytes)
{
	/* The scheduler runs for no goroutine in particular. */
	if (function->starts_stack || g_str_equal(function->name, "runtime.mcall"))
		return (UnwindRow){ .kind = UNWIND_END };
	if (frame_bytes < 0 || frame_bytes > G_MAXINT32 - 8 ||
	    (function->switches_stack && !returns_to_goroutine(function, frame_bytes)))
		return (UnwindRow){ .kind = UNWIND_NONE };

	UnwindRow row = { .kind = UNWIND_REGISTER,
			  .base = REGISTER_RSP,
			  .offset = frame_bytes + 8 };
	/* Go code saves no other register for its caller. */
	memset(row.saved, SAVED_LOST, sizeof(row.saved));
	row.saved[0] = frame_bytes > 0 ? unwind_saved_at(LINK_BYTES) : SAVED_UNCHANGED;
	if (function->switches_stack) {
		row.base = REGISTER_RBP;
		row.offset = LINK_BYTES;
	}
	return row;
}

static void add_function(GArray *rows, const GoTable *table, const GoFunction *function,
			 guint64 offset)
{
	GoRun run = go_table_runs(table, function, GO_FRAME_BYTES);

	while (run.end_bytes < function->range.size_bytes && go_run_advance(&run)) {
		UnwindRow row = make_row(function, run.value);

		row.file_offset = offset + run.start_bytes;
		unwind_rows_add(rows, row);
	}
	unwind_rows_add(rows, (UnwindRow){ .file_offset = offset + function->range.size_bytes });
}

GArray *go_unwind_read(const GoTable *table, const ElfFile *file)
{
	GArray *rows = unwind_rows_create();
	guint64 done_offset = 0, offset = 0;
	GoFunction function;

	for (guint i = 0; i < go_table_count(table) && rows->len < UNWIND_MAX_ROWS / 4; i++) {
		if (!go_table_get(table, i, &function) ||
		    !unwind_rows_find_offset(file, function.range, &offset) || offset < done_offset)
			continue;
		add_function(rows, table, &function, offset);
		done_offset = offset + function.range.size_bytes;
	}
	return rows;
}
