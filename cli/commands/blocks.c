/* perfd blocks: the hottest basic blocks. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/json/documents.h"
#include "cli/text/page.h"

static const struct argp parser = {
	.args_doc = "[NAME|FILE]",
	.doc = "Lists the hottest basic blocks.\v"
	       "Sum is the time of a block and all those above it; Instr is its number of "
	       "instructions. `perfd annotate --asm` shows the instructions.\n\n"
	       "Examples:\n"
	       "  perfd blocks --top 50\n"
	       "  perfd blocks run.perfd --json",
	.children = view_options_children,
};

static SectionFunc *const sections[] = { section_blocks, NULL };

int command_blocks(int argc, char **argv, GError **error)
{
	ViewOptions options = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	g_autoptr(View) view = view_options_open(&options, error);

	if (!view)
		return EXIT_FAILURE;
	if (options.json) {
		g_autoptr(json_t) document = json_from_blocks(view);

		json_print(document);
	} else {
		page_print(view, &options, sections);
	}
	return EXIT_SUCCESS;
}
