/* perfd stacks: the call tree, with loops as frames. */
#include "cli/json/stacks.h"

#include <stdlib.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/json/parts.h"
#include "cli/text/stack_tree.h"

enum {
	OPTION_CALLERS = 0x100,
	OPTION_EXPAND,
};

typedef struct {
	ViewOptions view;
	const char *callers;
	bool expands;
} Options;

static const struct argp_option option_list[] = {
	{ "callers", OPTION_CALLERS, "NAME", 0, "Show who calls this function, from it upward", 0 },
	{ "expand", OPTION_EXPAND, NULL, 0, "Show recursion and long chains frame by frame", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	Options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->view;
		return 0;
	case OPTION_CALLERS:
		options->callers = argument;
		return 0;
	case OPTION_EXPAND:
		options->expands = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "[NAME|FILE]",
	.doc = "Shows the call tree, in which loops and inlined calls are frames too.\v"
	       "Each row runs within the one above it; the tree indents only where it branches. "
	       "A frame's Total is its Self and all that it runs.\n\n"
	       "Examples:\n"
	       "  perfd stacks\n"
	       "  perfd stacks --callers memcpy\n"
	       "  perfd stacks run.perfd --thread 4243 --top 100",
	.children = view_options_children,
};

static void print_text(const View *view, const Options *options, const StackTree *tree)
{
	g_autoptr(Terminal) terminal = terminal_create();
	Page page = { view, &options->view, terminal };

	section_header(&page);
	stack_tree_print(&page, tree,
			 (StackTreeLook){ options->callers != NULL, options->expands });
	section_stack_ends(&page);
}

static void print_json(const View *view, const Options *options, const StackTree *tree)
{
	json_t *document = json_start_document(view);

	json_put_stack_sums(document, view);
	json_put(document, "callers_of", json_from_bytes(options->callers));
	json_put(document, "frames", json_from_stack_tree(view, tree));
	json_print_new(document);
}

int command_stacks(int argc, char **argv, GError **error)
{
	Options options = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	g_autoptr(View) view = view_options_open(&options.view, error);

	if (!view)
		return EXIT_FAILURE;
	if (view->total.samples && !view->stacks.taken) {
		error_set(error, "this profile has no call stacks; record it without %s",
			  view_is_timed(view) ? "--no-stacks" : "--exact");
		return EXIT_FAILURE;
	}
	g_autoptr(StackTree) tree =
		options.callers
			? stack_tree_create_callers(view, options.callers, !options.expands, error)
			: stack_tree_create(view, !options.expands);

	if (!tree)
		return EXIT_FAILURE;
	if (options.view.json)
		print_json(view, &options, tree);
	else
		print_text(view, &options, tree);
	return EXIT_SUCCESS;
}
