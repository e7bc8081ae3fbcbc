/* perfd export: a profile in the format of another tool. */
#include "cli/export/export.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/export/output.h"
#include "cli/options/source_options.h"
#include "store/profile.h"

enum {
	OPTION_FORMAT = 0x100,
	OPTION_NO_SOURCE,
};

typedef struct {
	const char *name;
	bool is_binary;
	ExportFunc *write;
} Format;

typedef struct {
	ViewOptions view;
	const Format *format;
	const char *output;
	ExportRequest request;
} Options;

static const Format formats[] = {
#define FORMAT(function, name, is_binary, summary) { name, is_binary, export_##function },
#include "cli/export/formats.def"
#undef FORMAT
};

static const struct argp_option option_list[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0, "One of the formats below", 0 },
	{ "output", 'o', "FILE", 0, "Write this file (default: standard output)", 0 },
	{ "no-source", OPTION_NO_SOURCE, NULL, 0, "Put no source code in the HTML page", 0 },
	{ 0 },
};

static const Format *find_format(const char *name)
{
	for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
		if (g_ascii_strcasecmp(formats[i].name, name) == 0)
			return &formats[i];
	return NULL;
}

static void fail_for_format(struct argp_state *state, const char *given)
{
	g_autoptr(GString) names = g_string_new(NULL);
	g_autofree char *printable = text_printable(given ? given : "");

	for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
	if (given)
		argp_failure(state, argp_err_exit_status, 0,
			     "there is no format '%s'; give one of %s", printable, names->str);
	argp_failure(state, argp_err_exit_status, 0, "--format is needed; give one of %s",
		     names->str);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	Options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->view;
		state->child_inputs[1] = options->request.sources;
		return 0;
	case OPTION_NO_SOURCE:
		options->request.sources = NULL;
		return 0;
	case OPTION_FORMAT:
		options->format = find_format(argument);
		if (!options->format)
			fail_for_format(state, argument);
		return 0;
	case 'o':
		options->output = g_str_equal(argument, "-") ? NULL : argument;
		return 0;
	case ARGP_KEY_END:
		if (options->view.json)
			argp_failure(state, argp_err_exit_status, 0,
				     "--json is no export; use `perfd report --json`");
		if (!options->format)
			fail_for_format(state, NULL);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child children[] = { { .argp = &view_options_argp_without_json },
					      { .argp = &source_options_argp },
					      { 0 } };

static const struct argp parser = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "[NAME|FILE]",
	.doc = "Writes a profile in the format of another tool.\v"
	       "Formats:\n"
#define FORMAT(function, name, is_binary, summary) "  " name ": " summary "\n"
#include "cli/export/formats.def"
#undef FORMAT
	       "\nExamples:\n"
	       "  perfd export --format html -o heat.html\n"
	       "  perfd export --format pprof -o heat.pb.gz\n"
	       "  perfd export run.perfd --format folded | flamegraph.pl >flames.svg",
	.children = children,
};

/* A slip of the hand, as in `-o run.perfd`, must not cost a recording. */
static bool is_profile(const char *path)
{
	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	g_autoptr(Profile) profile = profile_load_session(path, NULL);

	return profile != NULL;
}

int command_export(int argc, char **argv, GError **error)
{
	g_autoptr(Sources) sources = sources_create();
	g_autoptr(GString) notice = g_string_new(NULL);
	Options options = { .request = { .sources = sources, .notice = notice } };

	argp_parse(&parser, argc, argv, 0, NULL, &options);
	if (is_profile(options.output)) {
		error_set(error,
			  "%s is a profile, which an export would destroy; give another file",
			  options.output);
		return EXIT_FAILURE;
	}
	g_autoptr(View) view = view_options_open(&options.view, error);
	g_autoptr(GString) bytes = g_string_new(NULL);

	options.request.view = view;
	options.request.options = &options.view;
	if (!view || !options.format->write(&options.request, bytes, error) ||
	    !export_output_write(options.output, bytes, options.format->is_binary, error))
		return EXIT_FAILURE;
	if (notice->len)
		fprintf(stderr, "perfd: %s\n", notice->str);
	return EXIT_SUCCESS;
}
