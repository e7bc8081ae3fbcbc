/* The subject's source lines, with the time that its own code spends on each. */
#include "cli/text/annotate/annotate.h"
#include "cli/text/code/code_page.h"

/* Longer source is shown only around its hot lines, unless --full is given. */
#define MAX_WHOLE_LINES 80

static GArray *find_own_charges(const Subject *subject, const GArray *charges)
{
	const Function *code = subject->function->code;
	GArray *own = g_array_new(FALSE, FALSE, sizeof(Charge));

	for (guint i = 0; i < charges->len; i++) {
		const Charge *charge = &g_array_index(charges, Charge, i);

		if (subject_has_block(subject, function_block_at(code, charge->address)))
			g_array_append_val(own, *charge);
	}
	return own;
}

/* The Listings of the function, as if it had no time outside the subject. */
static GPtrArray *create_listings(const Subject *subject)
{
	FunctionView part = *subject->function;
	g_autoptr(GArray) charges = find_own_charges(subject, part.charges);
	g_autoptr(GArray) call_sites = find_own_charges(subject, part.call_sites);

	part.charges = charges;
	part.call_sites = call_sites;
	return listings_create((const FunctionView *[]){ &part }, 1);
}

static void add_loops(const Subject *subject, Listing *listing)
{
	const FunctionView *function = subject->function;

	for (guint i = 0; i < function->code->loops->len; i++) {
		LoopView *loop = &function->loops[i];

		if (loop->line && g_strcmp0(loop->file, listing->file) == 0 &&
		    subject_has_block(subject, function_block(function->code, loop->loop->header)))
			g_ptr_array_add(listing->loops, loop);
	}
}

static void print_lines(const Page *page, const Subject *subject, const char *file,
			const SourceFile *source)
{
	const FunctionView *function = subject->function;
	g_autoptr(GPtrArray) listings = create_listings(subject);
	g_autoptr(GArray) no_lines = g_array_new(FALSE, FALSE, sizeof(ListedLine));
	g_autoptr(GPtrArray) loops = g_ptr_array_new();
	Listing listing = { .file = file, .module = function->module, .lines = no_lines };
	guint first = subject->loop ? subject->loop->first_line : 0;
	guint last = subject->loop ? subject->loop->last_line : 0;

	for (guint i = 0; i < listings->len; i++)
		if (g_str_equal(((const Listing *)listings->pdata[i])->file, file))
			listing = *(const Listing *)listings->pdata[i];
	listing.loops = loops;
	add_loops(subject, &listing);
	if (!subject->loop && !listing_function_lines(&listing, function->code, &first, &last))
		first = last = 0;
	bool is_cut = !subject->options->full && last - first >= MAX_WHOLE_LINES;

	annotate_source(page, &listing, source, first, is_cut ? first : last);
	if (is_cut)
		terminal_paragraph(page->terminal, STYLE_FAINT, " --full shows lines %u to %u",
				   first, last);
}

void code_section_source(const Page *page, const Subject *subject)
{
	const ModuleView *module = subject->function->module;
	const char *file = code_subject_file(subject);

	terminal_separate(page->terminal);
	if (!file) {
		terminal_paragraph(page->terminal, STYLE_FAINT, "%s: %s", module->name,
				   listing_why_no_lines(page->view, subject->function));
		return;
	}
	const SourceFile *source = sources_find(subject->options->sources, file);
	g_autofree char *note = source_file_note(source, module->row);

	if (source_file_is_readable(source))
		code_print_heading(page, "Source: %s", file);
	if (note)
		terminal_paragraph(page->terminal, STYLE_WARM, "%s", note);
	if (source_file_is_readable(source))
		print_lines(page, subject, file, source);
}
