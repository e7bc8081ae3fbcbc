#include "base/unwind_table.h"

#include "base/search.h"

GArray *unwind_rows_create(void)
{
	return g_array_new(FALSE, FALSE, sizeof(UnwindRow));
}

UnwindTable unwind_rows_table(const GArray *rows)
{
	return (UnwindTable){ (const UnwindRow *)rows->data, rows->len };
}

void unwind_rows_add(GArray *rows, UnwindRow row)
{
	if (rows->len > 0 &&
	    g_array_index(rows, UnwindRow, rows->len - 1).file_offset == row.file_offset)
		g_array_set_size(rows, rows->len - 1);

	UnwindRow last = rows->len > 0 ? g_array_index(rows, UnwindRow, rows->len - 1)
				       : (UnwindRow){ .kind = UNWIND_UNREAD };
	last.file_offset = row.file_offset;
	if (last.offset != row.offset || last.kind != row.kind || last.base != row.base ||
	    last.saved_below_rbp != row.saved_below_rbp || last.guessed != row.guessed ||
	    memcmp(last.saved, row.saved, sizeof(row.saved)) != 0)
		g_array_append_val(rows, row);
}

guint8 unwind_saved_at(gint64 bytes_below)
{
	bool fits = bytes_below >= 0 && bytes_below % 8 == 0 && bytes_below / 8 + 1 < SAVED_LOST;

	return fits ? bytes_below / 8 + 1 : SAVED_LOST;
}

UnwindRow unwind_table_find(UnwindTable table, FileOffset offset)
{
	guint begun = SEARCH_COUNT_WHILE(i, table.count, table.rows[i].file_offset <= offset.value);

	return begun > 0 ? table.rows[begun - 1] : (UnwindRow){ .kind = UNWIND_UNREAD };
}

static guint64 next_offset(UnwindTable table, gsize index)
{
	return index < table.count ? table.rows[index].file_offset : G_MAXUINT64;
}

/* Copies the rows from `index` on that begin before `end`. Returns how many. */
static gsize copy_run(GArray *rows, UnwindTable table, gsize index, guint64 end)
{
	gsize count = 0;

	while (next_offset(table, index + count) < end)
		count++;
	if (count > 0)
		g_array_append_vals(rows, table.rows + index, count);
	return count;
}

GArray *unwind_table_merge(UnwindTable known, UnwindTable more)
{
	GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(UnwindRow), known.count + more.count);
	UnwindRow from_known = { .kind = UNWIND_UNREAD };
	UnwindRow from_more = from_known;

	for (gsize i = 0, j = 0; i < known.count || j < more.count;) {
		guint64 offset = MIN(next_offset(known, i), next_offset(more, j));

		if (next_offset(known, i) == offset)
			from_known = known.rows[i++];
		if (next_offset(more, j) == offset)
			from_more = more.rows[j++];

		UnwindRow row = from_known.kind != UNWIND_UNREAD ? from_known : from_more;
		row.file_offset = offset;
		unwind_rows_add(rows, row);

		/* A table may have a million rows, and nearly all lie where the other has none. */
		if (from_more.kind == UNWIND_UNREAD) {
			i += copy_run(rows, known, i, next_offset(more, j));
			from_known = i > 0 ? known.rows[i - 1] : from_known;
		}
		if (from_known.kind == UNWIND_UNREAD) {
			j += copy_run(rows, more, j, next_offset(known, i));
			from_more = j > 0 ? more.rows[j - 1] : from_more;
		}
	}
	return rows;
}

bool unwind_table_is_sound(UnwindTable table)
{
	if (table.count > UNWIND_MAX_ROWS)
		return false;
	for (gsize i = 0; i < table.count; i++)
		if (table.rows[i].kind >= UNWIND_KIND_COUNT ||
		    (i > 0 && table.rows[i].file_offset <= table.rows[i - 1].file_offset))
			return false;
	return true;
}
