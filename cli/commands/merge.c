/* perfd merge: the profiles of several ranks or hosts as one. */
#include <argp.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/ids.h"
#include "cli/command.h"
#include "cli/session/summary.h"
#include "store/folder.h"
#include "store/merge.h"
#include "store/output.h"

#define KEY_JSON 256

typedef struct {
	const char *output;
	bool json;
	char **inputs;
} Arguments;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	Arguments *arguments = state->input;

	if (key == 'o')
		arguments->output = text;
	else if (key == KEY_JSON)
		arguments->json = true;
	else if (key == ARGP_KEY_ARGS)
		arguments->inputs = state->argv + state->next;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "output", 'o', "FILE", 0, "Write the merged profile here", 0 },
	{ "json", KEY_JSON, NULL, 0, "Describe the result in JSON", 0 },
	{ 0 },
};

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.args_doc = "NAME|FILE... -o FILE",
	.doc = "Joins profiles by build id. Each rank keeps its share, and merged profiles can be "
	       "merged again.\v"
	       "Example:\n"
	       "  srun perfd record -o out/%h-%r -- ./app\n"
	       "  perfd merge out/* -o job.perfd\n"
	       "  perfd report job.perfd",
};

/* A file that is named twice would count twice; so would the result of an earlier merge. */
static bool check_is_new(Ids *seen, const char *path, GError **error)
{
	struct stat status;
	guint id = 0;

	return stat(path, &status) != 0 || ids_add(seen, status.st_dev, status.st_ino, &id) ||
	       error_set(error, "%s is named twice, or is also the output; name it once", path);
}

static Profile *merge_inputs(const Arguments *arguments, GError **error)
{
	g_autoptr(Merge) merge = merge_create();
	g_autoptr(Ids) seen = ids_create();

	check_is_new(seen, arguments->output, NULL);
	for (char **input = arguments->inputs; *input; input++) {
		g_autofree char *path = folder_find_profile(*input, error);

		if (!path || !check_is_new(seen, path, error) ||
		    !merge_add_file(merge, path, error))
			return NULL;
	}
	return merge_take_profile(merge);
}

int command_merge(int argc, char **argv, GError **error)
{
	Arguments arguments = { 0 };
	g_auto(Destination) destination = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	if (!arguments.inputs || !arguments.output)
		return error_set_usage(error, "merge takes profiles and an output, as in "
					      "`perfd merge out/* -o job.perfd`");
	if (!destination_init(&destination, arguments.output, NULL, false, error))
		return EXIT_FAILURE;

	g_autoptr(Profile) profile = merge_inputs(&arguments, error);
	if (!profile || !output_save(&destination, profile, error))
		return EXIT_FAILURE;
	if (arguments.json)
		session_print_json(&profile->session, destination.path, false);
	return EXIT_SUCCESS;
}
