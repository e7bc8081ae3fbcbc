#include "cli/top/detail.h"

#include "cli/text/annotate/annotate.h"

/* False if the loop has no source that can be read. */
static bool print_source(const Page *page, const LoopView *loop, Sources *sources)
{
	g_autoptr(GPtrArray) listings = listings_create(&loop->function, 1);

	for (guint i = 0; loop->line && i < listings->len; i++) {
		const Listing *listing = g_ptr_array_index(listings, i);

		if (!g_str_equal(listing->file, loop->file))
			continue;
		const SourceFile *source = sources_find(sources, listing->file);
		g_autofree char *note = source_file_note(source, listing->module->row);

		if (note)
			terminal_paragraph(page->terminal, STYLE_WARM, "%s", note);
		if (source_file_is_readable(source))
			annotate_source(page, listing, source, loop->first_line, loop->last_line);
		return source_file_is_readable(source);
	}
	return false;
}

GStrv detail_render(const Live *live, const LoopView *loop, Sources *sources, guint width)
{
	Page page = { live->view, live->options, terminal_create_recorder(width) };
	g_autofree char *place = format_loop_place(loop);

	terminal_paragraph(page.terminal, STYLE_HEADING, "Loop %u, %s, in %s", loop->id, place,
			   loop->function->name);
	print_source(&page, loop, sources);
	return terminal_take_lines(page.terminal);
}
