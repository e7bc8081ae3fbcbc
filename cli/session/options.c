#include "cli/session/options.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/session/quantity.h"
#include "store/folder.h"

#define DEFAULT_KEEP_SECONDS (24 * 3600)

enum {
	KEY_BUDGET = 256,
	KEY_ROTATE,
	KEY_KEEP,
	KEY_CGROUP,
	KEY_UNIT,
	KEY_JOB,
	KEY_ALL,
	KEY_NO_STACKS,
	KEY_NO_BREAKPOINTS,
	KEY_JSON
};

static const struct argp_option options[] = {
	{ "pid", 'p', "PID[,PID...]", 0, "Profile these processes and their children", 0 },
	{ "cgroup", KEY_CGROUP, "PATH", 0, "Profile whatever runs in this cgroup", 0 },
	{ "unit", KEY_UNIT, "NAME", 0, "Profile whatever runs in this systemd unit", 0 },
	{ "job", KEY_JOB, "ID", 0, "Profile this Slurm job's processes on this node", 0 },
	{ "all", KEY_ALL, NULL, 0, "Profile every process (root only)", 0 },
	{ "name", 'n', "NAME", 0, "Name the session (default: COMMAND-PID)", 0 },
	{ "duration", 'd', "TIME", 0, "End by itself after this long, such as 30s or 5m", 0 },
	{ "budget", KEY_BUDGET, "PERCENT", 0, "The most that the job may be slowed (default: 1%)",
	  0 },
	{ "frequency", 'F', "HZ", 0, "Sample at this rate, whatever it costs", 0 },
	{ "event", 'e', "EVENT", 0, "cycles or cpu-clock (default: cycles, if there is a PMU)", 0 },
	{ "no-stacks", KEY_NO_STACKS, NULL, 0, "Take no call stacks", 0 },
	{ "no-breakpoints", KEY_NO_BREAKPOINTS, NULL, 0, "Count no loop with breakpoints", 0 },
	{ 0 },
};

static const struct argp_option kept_options[] = {
	{ "rotate", KEY_ROTATE, "TIME", 0, "Write a new profile this often, such as 60s", 0 },
	{ "keep", KEY_KEEP, "TIME", 0, "With --rotate, delete older profiles (default: 24h)", 0 },
	{ "json", KEY_JSON, NULL, 0, "Describe the session in JSON", 0 },
	{ 0 },
};

static bool add_pids(GArray *pids, const char *list, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);
	guint before = pids->len;

	for (char **word = words; *word; word++) {
		guint64 pid = 0;

		if (**word == '\0')
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT, &pid, NULL))
			return error_set(error, "--pid takes process ids, such as 4242, not '%s'",
					 *word);
		g_array_append_vals(pids, &(guint){ pid }, 1);
	}
	if (pids->len > MAX_TARGET_PIDS)
		return error_set(error, "--pid takes at most %d ids; give their common parent",
				 MAX_TARGET_PIDS);
	return pids->len > before || error_set(error, "--pid is empty; is the job running?");
}

static bool choose_event(SamplingWish *wish, const char *name, GError **error)
{
	if (g_ascii_strcasecmp(name, "cycles") == 0)
		wish->time_choice = TIME_BY_CYCLES;
	else if (g_ascii_strcasecmp(name, "cpu-clock") == 0)
		wish->time_choice = TIME_BY_CPU_CLOCK;
	else
		return error_set(error, "--event takes cycles or cpu-clock, not '%s'", name);
	return true;
}

static bool read_time(const char *option, const char *text, double *seconds, GError **error)
{
	return (quantity_parse_seconds(text, seconds) && *seconds > 0 &&
		*seconds <= MAX_DURATION_SECONDS) ||
	       error_set(error, "%s takes a time up to 30d, such as 30s, not '%s'", option, text);
}

static bool check_rotation(WorkerOptions *worker, GError **error)
{
	if (worker->rotate_seconds == 0)
		return worker->keep_seconds == 0 || error_set(error, "--keep needs --rotate");
	if (worker->keep_seconds == 0)
		worker->keep_seconds = DEFAULT_KEEP_SECONDS;
	return worker->rotate_seconds >= 1 || error_set(error, "--rotate takes 1s or more");
}

static void exit_on_error(struct argp_state *state, const GError *error)
{
	g_autofree char *message = error ? text_printable(error->message) : NULL;

	if (message)
		argp_failure(state, argp_err_exit_status, 0, "%s", message);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	SessionChoices *choices = state->input;
	WorkerOptions *worker = &choices->worker;
	SamplingWish *wish = &worker->wish;
	g_autoptr(GError) error = NULL;

	switch (key) {
	case 'p':
		add_pids(worker->pids, text, &error);
		break;
	case KEY_CGROUP:
		worker->cgroup = text;
		break;
	case KEY_UNIT:
		worker->unit = text;
		break;
	case KEY_JOB:
		worker->slurm_job = text;
		break;
	case KEY_ALL:
		worker->all = true;
		break;
	case 'n':
		worker->name = text;
		folder_check_name(text, &error);
		break;
	case 'd':
		read_time("--duration", text, &worker->duration_seconds, &error);
		break;
	case KEY_BUDGET:
		if (!quantity_parse_percent(text, &wish->budget) || wish->budget == 0 ||
		    wish->budget > 1)
			error_set(&error, "--budget takes a percentage, such as 0.5%%, not '%s'",
				  text);
		break;
	case 'F':
		if (!quantity_parse_hz(text, &wish->frequency_hz) || wish->frequency_hz < 1)
			error_set(&error, "--frequency takes a rate of 1 Hz or more, not '%s'",
				  text);
		break;
	case 'e':
		choose_event(wish, text, &error);
		break;
	case KEY_NO_STACKS:
		wish->without_stacks = true;
		break;
	case KEY_NO_BREAKPOINTS:
		wish->without_breakpoints = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	exit_on_error(state, error);
	return 0;
}

static error_t parse_kept_option(int key, char *text, struct argp_state *state)
{
	SessionChoices *choices = state->input;
	WorkerOptions *worker = &choices->worker;
	g_autoptr(GError) error = NULL;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = choices;
	else if (key == KEY_ROTATE)
		read_time("--rotate", text, &worker->rotate_seconds, &error);
	else if (key == KEY_KEEP)
		read_time("--keep", text, &worker->keep_seconds, &error);
	else if (key == KEY_JSON)
		choices->json = true;
	else if (key == ARGP_KEY_END)
		check_rotation(worker, &error);
	else
		return ARGP_ERR_UNKNOWN;
	exit_on_error(state, error);
	return 0;
}

const struct argp session_choices_live_argp = { .options = options, .parser = parse_option };

static const struct argp_child children[] = { { .argp = &session_choices_live_argp }, { 0 } };
const struct argp session_choices_argp = { .options = kept_options,
					   .parser = parse_kept_option,
					   .children = children };

SessionChoices session_choices_init(void)
{
	return (SessionChoices){ .worker = { .pids = g_array_new(FALSE, FALSE, sizeof(guint)),
					     .wish.budget = DEFAULT_BUDGET } };
}

void session_choices_deinit(SessionChoices *choices)
{
	g_array_unref(choices->worker.pids);
}

guint session_choices_count_targets(const SessionChoices *choices)
{
	const WorkerOptions *worker = &choices->worker;

	return (worker->pids->len > 0) + !!worker->cgroup + !!worker->unit + !!worker->slurm_job +
	       worker->all;
}

void session_choices_announce(const SessionChoices *choices, const Sampling *sampling)
{
	if (sampling->rate_hz < choices->worker.wish.frequency_hz)
		fprintf(stderr,
			"perfd: sampling at %.0f Hz, the limit that "
			"kernel.perf_event_max_sample_rate sets\n",
			sampling->rate_hz);
	/* Anyone else expects no more. */
	if (sampling->why_no_bpf[0] && geteuid() == 0)
		fprintf(stderr,
			"perfd: sampling without BPF, which misses time in the kernel (%s)\n",
			sampling->why_no_bpf);
}
