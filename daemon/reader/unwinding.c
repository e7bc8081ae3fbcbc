#include "daemon/reader/unwinding.h"

#include "analyze/frame_rules.h"
#include "base/unwind_table.h"

static GArray *derive(Image *image, Describer *describer, FileOffset offset)
{
	ElfVaddr address = { 0 };
	g_autoptr(Function) function = image_find_vaddr(image, offset, &address)
					       ? describer_describe(describer, address)
					       : NULL;

	return function ? frame_rules_derive(function, address.value - offset.value)
			: unwind_rows_create();
}

GArray *unwinding_fill_gaps(Image *image, Describer *describer, const guint64 *offsets, gsize count)
{
	GArray *rows = unwind_rows_create();

	for (gsize i = 0; i < count; i++) {
		FileOffset offset = { offsets[i] };

		if (unwind_table_find(unwind_rows_table(rows), offset).kind != UNWIND_UNREAD)
			continue;

		g_autoptr(GArray) before = rows;
		g_autoptr(GArray) more = derive(image, describer, offset);
		rows = unwind_table_merge(unwind_rows_table(before), unwind_rows_table(more));
	}
	return rows;
}
