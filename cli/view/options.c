#include "cli/view/options.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/view/analysis.h"
#include "store/folder.h"

enum {
	OPTION_JSON = 0x1000,
	OPTION_THREAD,
	OPTION_UARCH,
	OPTION_TOP
};

static const struct argp_option option_list[] = {
	{ "input", 'i', "NAME|FILE", 0,
	  "The session or file to read (default: your latest session)", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Print JSON, with every list complete", 0 },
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

const struct argp view_options_argp = { .options = option_list, .parser = parse_option };

const struct argp_child view_options_children[] = { { .argp = &view_options_argp }, { 0 } };

static bool has_thread(const Profile *profile, guint tid)
{
	for (guint i = 0; i < profile->threads->len; i++)
		if (g_array_index(profile->threads, ThreadRow, i).tid == tid)
			return true;
	return false;
}

View *view_options_open(const ViewOptions *options, GError **error)
{
	g_autofree char *path = folder_find_profile(options->input, error);
	/* Asked first: a session that ends in between then reads as complete, not as killed. */
	bool running = path && folder_profile_is_running(path);
	g_autoptr(Profile) profile = path ? profile_load(path, error) : NULL;

	if (!profile)
		return NULL;
	if (options->filter.tid && !has_thread(profile, options->filter.tid)) {
		error_set(error, "no thread %u was sampled; `perfd report` lists the threads",
			  options->filter.tid);
		return NULL;
	}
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
	if (options->filter.tid)
		g_string_append_printf(line, " --thread %u", options->filter.tid);
	if (options->uarch)
		g_string_append_printf(line, " --uarch %s", uarch_name(options->uarch));
	return g_string_free(line, FALSE);
}
