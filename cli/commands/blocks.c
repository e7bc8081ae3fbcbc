/* perfd blocks: the hottest basic blocks. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/json/documents.h"
#include "cli/text/page.h"

#define KEY_ASM 256

typedef struct {
	ViewOptions view;
	bool with_code;
} Arguments;

static error_t parse_option(int key, G_GNUC_UNUSED char *text, struct argp_state *state)
{
	Arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->view;
	else if (key == KEY_ASM)
		arguments->with_code = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option option_list[] = {
	{ "asm", KEY_ASM, NULL, 0, "Show each block's instructions", 0 },
	{ 0 },
};

static const struct argp parser = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "[NAME|FILE]",
	.doc = "Lists the hottest basic blocks.\v"
	       "Sum is the time of a block and all those above it; Instr is its number of "
	       "instructions. `perfd mix` ranks blocks by instructions executed.\n\n"
	       "Examples:\n"
	       "  perfd blocks --top 50\n"
	       "  perfd blocks run.perfd --json",
	.children = view_options_children,
};

int command_blocks(int argc, char **argv, GError **error)
{
	Arguments arguments = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	g_autoptr(View) view = view_options_open(&arguments.view, error);

	if (!view)
		return EXIT_FAILURE;
	if (arguments.view.json) {
		json_print_new(json_from_blocks(view));
	} else {
		page_print(view, &arguments.view,
			   (SectionFunc *[]){ section_blocks,
					      arguments.with_code ? section_block_code : NULL,
					      NULL });
	}
	return EXIT_SUCCESS;
}
