#include "cli/options/view_options.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/text.h"
#include "cli/session/quantity.h"
#include "cli/view/analysis.h"
#include "store/folder.h"
#include "store/periods.h"

#define CHILD_COUNT 3

enum {
	OPTION_JSON = 0x1000,
	OPTION_CORES,
	OPTION_PID,
	OPTION_RANK,
	OPTION_SINCE,
	OPTION_THREAD,
	OPTION_UARCH,
	OPTION_TOP
};

static const struct argp_option input_option_list[] = {
	{ "input", 'i', "NAME|FILE", 0,
	  "The session or file to read (default: your latest session)", 0 },
	{ 0 },
};

static const struct argp_option json_option_list[] = {
	{ "json", OPTION_JSON, NULL, 0, "Print JSON, with every list complete", 0 },
	{ 0 },
};

/* A command that has no use for one of those can still say what to do instead. */
static const struct argp_option hidden_input_option_list[] = {
	{ "input", 'i', "NAME|FILE", OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

static const struct argp_option hidden_json_option_list[] = {
	{ "json", OPTION_JSON, NULL, OPTION_HIDDEN, NULL, 0 },
	{ 0 },
};

static const struct argp_option option_list[] = {
	{ "thread", OPTION_THREAD, "TID", 0, "Count only this thread's samples", 0 },
	{ "top", OPTION_TOP, "N", 0, "Show the N hottest of each list", 0 },
	{ "uarch", OPTION_UARCH, "NAME", 0, "Model this CPU, such as skylake or znver3", 0 },
	{ 0 },
};

guint view_options_parse_positive(struct argp_state *state, const char *option, const char *text)
{
	guint64 number = 0;

	if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL)) {
		g_autofree char *printable = text_printable(text);

		argp_failure(state, argp_err_exit_status, 0,
			     "%s needs a whole number above 0, not '%s'", option, printable);
	}
	return number;
}

const Uarch *view_options_parse_uarch(struct argp_state *state, const char *name)
{
	const Uarch *uarch = uarch_find(name);

	if (!uarch) {
		g_autofree char *printable = text_printable(name);
		g_autoptr(GString) names = g_string_new(NULL);

		for (guint i = 0; uarch_at(i); i++)
			g_string_append_printf(names, "%s%s", i ? ", " : "",
					       uarch_name(uarch_at(i)));
		argp_failure(state, argp_err_exit_status, 0,
			     "there is no model of '%s'; --uarch takes %s", printable, names->str);
	}
	return uarch;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	ViewOptions *options = state->input;

	switch (key) {
	case 'i':
	case ARGP_KEY_ARG:
		if (options->input)
			argp_failure(state, argp_err_exit_status, 0,
				     "more than one profile is named; give one");
		options->input = argument;
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_THREAD:
		options->filter.tid = view_options_parse_positive(state, "--thread", argument);
		return 0;
	case OPTION_UARCH:
		options->uarch = view_options_parse_uarch(state, argument);
		return 0;
	case OPTION_TOP:
		options->top = view_options_parse_positive(state, "--top", argument);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option part_option_list[] = {
	{ "cores", OPTION_CORES, "KIND", 0,
	  "On a hybrid CPU, count only the samples of performance or efficiency cores", 0 },
	{ "pid", OPTION_PID, "PID", 0, "Count only this process's samples", 0 },
	{ "rank", OPTION_RANK, "RANK", 0, "Count only this rank's samples", 0 },
	{ "since", OPTION_SINCE, "TIME", 0, "Read a rotating session's recent periods as one", 0 },
	{ 0 },
};

static CoreChoice parse_cores(struct argp_state *state, const char *name)
{
	for (CoreChoice cores = CORES_PERFORMANCE; cores <= CORES_EFFICIENCY; cores++)
		if (g_ascii_strcasecmp(name, core_choice_name(cores)) == 0)
			return cores;
	argp_failure(state, argp_err_exit_status, 0, "--cores takes performance or efficiency");
	return CORES_ALL;
}

static error_t parse_part_option(int key, char *argument, struct argp_state *state)
{
	ViewOptions *options = state->input;
	double seconds = 0;

	if (key == ARGP_KEY_INIT)
		for (guint i = 0; i < CHILD_COUNT; i++)
			state->child_inputs[i] = options;
	else if (key == OPTION_CORES)
		options->filter.cores = parse_cores(state, argument);
	else if (key == OPTION_PID)
		options->filter.pid = view_options_parse_positive(state, "--pid", argument);
	else if (key == OPTION_RANK)
		options->filter.rank_number =
			1 + (g_str_equal(argument, "0")
				     ? 0
				     : view_options_parse_positive(state, "--rank", argument));
	else if (key == OPTION_SINCE && quantity_parse_seconds(argument, &seconds) && seconds > 0)
		options->since_seconds = seconds;
	else if (key == OPTION_SINCE)
		argp_failure(state, argp_err_exit_status, 0, "--since takes a time, such as 10m");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp common_argp = { .options = option_list, .parser = parse_option };
static const struct argp input_argp = { .options = input_option_list, .parser = parse_option };
static const struct argp json_argp = { .options = json_option_list, .parser = parse_option };
static const struct argp no_input = { .options = hidden_input_option_list, .parser = parse_option };
static const struct argp no_json = { .options = hidden_json_option_list, .parser = parse_option };

static const struct argp_child with_both[CHILD_COUNT + 1] = { { .argp = &common_argp },
							      { .argp = &input_argp },
							      { .argp = &json_argp } };
static const struct argp_child without_json[CHILD_COUNT + 1] = { { .argp = &common_argp },
								 { .argp = &input_argp },
								 { .argp = &no_json } };
static const struct argp_child without_input[CHILD_COUNT + 1] = { { .argp = &common_argp },
								  { .argp = &no_input },
								  { .argp = &json_argp } };

const struct argp view_options_argp = { .options = part_option_list,
					.parser = parse_part_option,
					.children = with_both };
const struct argp view_options_argp_without_json = { .options = part_option_list,
						     .parser = parse_part_option,
						     .children = without_json };
const struct argp view_options_argp_without_input = { .options = part_option_list,
						      .parser = parse_part_option,
						      .children = without_input };
const struct argp view_options_live_argp = { .parser = parse_part_option,
					     .children = without_json };
const struct argp_child view_options_children[] = { { .argp = &view_options_argp }, { 0 } };

static bool check_filter(const Profile *profile, ViewFilter filter, GError **error)
{
	g_autofree char *chosen = view_filter_to_options(filter);

	for (guint i = 0; i < profile->samples->len; i++)
		if (view_filter_keeps_sample(filter, profile,
					     &g_array_index(profile->samples, SampleRow, i)))
			return true;
	if (filter.tid && !filter.pid && !filter.rank_number && !filter.cores)
		return error_set(error,
				 "no thread %u was sampled; `perfd report` lists the threads",
				 filter.tid);
	return !view_filter_is_set(filter) ||
	       error_set(error, "nothing was sampled for%s; `perfd report` lists what was", chosen);
}

View *view_options_open(const ViewOptions *options, GError **error)
{
	g_autofree char *path = folder_find_profile(options->input, error);

	if (!path)
		return NULL;

	heap_expect_bulk();
	/* Asked first: a session that ends in between then reads as complete, not as killed. */
	bool running = folder_profile_is_running(path);
	g_autoptr(Profile) profile = options->since_seconds > 0
					     ? periods_load(path, options->since_seconds, error)
					     : profile_load(path, error);
	if (!profile || !check_filter(profile, options->filter, error))
		return NULL;

	View *view = view_create(g_steal_pointer(&profile), options->filter);
	view_set_uarch(view, options->uarch);
	view->running = running && !view->session->complete && !view->session->ending;
	return view;
}

guint view_options_limit(const ViewOptions *options, guint usual, guint count)
{
	return MIN(options->top ? options->top : usual, count);
}

char *view_options_quote(const char *word)
{
	gsize plain = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:@");

	return *word && word[plain] == '\0' ? g_strdup(word) : g_shell_quote(word);
}

char *view_options_command(const ViewOptions *options, const char *command)
{
	GString *line = g_string_new(NULL);

	g_string_printf(line, "perfd %s", command);
	if (options->input) {
		g_autofree char *input = view_options_quote(options->input);

		g_string_append_printf(line, " -i %s", input);
	}
	g_autofree char *filter = view_filter_to_options(options->filter);

	g_string_append(line, filter);
	if (options->since_seconds > 0)
		g_string_append_printf(line, " --since %gs", options->since_seconds);
	if (options->uarch)
		g_string_append_printf(line, " --uarch %s", uarch_name(options->uarch));
	return g_string_free(line, FALSE);
}
