#include <stdlib.h>
#include <sys/utsname.h>

#include "cli/command.h"
#include "cli/json/value.h"
#include "cli/options/plain_arguments.h"
#include "cli/text/terminal.h"
#include "daemon/client.h"
#include "daemon/machine.h"
#include "store/folder.h"

static const PlainSyntax syntax = {
	.help = "Tries what profiling needs, and says what works here, what does not, and how to "
		"get "
		"it. The exit status is 1 if you cannot profile at all."
		"\vExamples:\n"
		"  perfd doctor\n"
		"  perfd doctor --json",
};

typedef enum {
	VERDICT_OK,
	VERDICT_LIMITED,
	VERDICT_FAILED
} Verdict;

static const char *const verdict_names[] = { "ok", "limited", "failed" };

typedef struct {
	const char *topic;
	Verdict verdict;
	char *text;
} Finding;

static void finding_deinit(void *finding)
{
	g_free(((Finding *)finding)->text);
}

G_GNUC_PRINTF(4, 5)
static void add(GArray *findings, const char *topic, Verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	Finding finding = { topic, verdict, g_strdup_vprintf(format, args) };
	va_end(args);
	g_array_append_val(findings, finding);
}

static void check_kernel(GArray *findings)
{
	g_autoptr(GArray) cpus = machine_online_cpus();
	struct utsname system;

	uname(&system);
	add(findings, "kernel", VERDICT_OK, "Linux %s on %s, %u CPUs, %s BTF", system.release,
	    system.machine, cpus->len, access(BTF_PATH, R_OK) == 0 ? "with" : "without");
	if (!g_str_equal(system.machine, "x86_64"))
		add(findings, "loops", VERDICT_LIMITED,
		    "functions and lines only: loops need x86-64 code");
}

static void explain_thread_events(GArray *findings, const char *why)
{
	add(findings, "sampling", VERDICT_LIMITED,
	    "perf's own ring, with events on each thread (%s). It misses time in the kernel and "
	    "threads shorter than a period, slows context switches, and cuts deep stacks",
	    why);
	if (geteuid() != 0)
		add(findings, "remedy", VERDICT_LIMITED,
		    "an administrator can run `systemctl enable --now perfd.socket && usermod -aG "
		    "perfd %s`",
		    g_get_user_name());
}

static void check_sampling(GArray *findings)
{
	g_autoptr(GError) error = NULL;
	Sampling sampling;

	if (!client_probe(&sampling, &error)) {
		add(findings, "sampling", VERDICT_FAILED, "%s", error->message);
		return;
	}

	g_autofree char *folder = client_find_daemon();
	add(findings, "daemon", VERDICT_OK, "listens in %s", folder ?: "no folder any more");
	if (sampling.why_no_bpf[0])
		explain_thread_events(findings, sampling.why_no_bpf);
	else
		add(findings, "sampling", VERDICT_OK, "a BPF program, on an event for each CPU");
	if (!sampling.why_no_bpf[0] && machine_faults().freezes_on_stacks)
		add(findings, "stacks", VERDICT_LIMITED,
		    "none, since reading them can freeze this kernel; update to 6.1.36, 6.3.10 or "
		    "later");
	if (machine_faults().freezes_on_bursts)
		add(findings, "counts", VERDICT_LIMITED,
		    "no breakpoints, since they can freeze this kernel; update to 6.17.8 or later");
	if (sampling.source == SOURCE_CYCLES)
		add(findings, "pmu", VERDICT_OK, "cycles and instructions");
	else
		add(findings, "pmu", VERDICT_LIMITED,
		    "none, so time is sampled with cpu-clock; a virtual machine gets one only "
		    "from its host");
	add(findings, "cost", VERDICT_OK,
	    "a sample takes %.1f µs (measured), so the default is %.0f Hz, for %.2f%% of a job's "
	    "time",
	    sampling.sample_cost_ns / 1e3, sampling.rate_hz, 100 * sampling.cost);
	add(findings, "clock", VERDICT_OK, "%.2f GHz (measured)", sampling.clock_hz / 1e9);
}

static void check_user(GArray *findings)
{
	g_autofree char *sessions = folder_sessions();
	g_autoptr(GError) error = NULL;

	if (geteuid() == 0)
		add(findings, "targets", VERDICT_OK, "any process, with kernel functions named");
	else
		add(findings, "targets", VERDICT_LIMITED,
		    "your own processes, with kernel time unnamed; for more, run perfd with sudo");
	if (folder_make_private(sessions, &error))
		add(findings, "sessions", VERDICT_OK, "kept in %s", sessions);
	else
		add(findings, "sessions", VERDICT_FAILED, "%s", error->message);
}

static void print_json(const GArray *findings, bool usable)
{
	json_t *checks = json_array();

	for (guint i = 0; i < findings->len; i++) {
		const Finding *finding = &g_array_index(findings, Finding, i);

		json_array_append_new(checks, json_pack("{ss ss so}", "name", finding->topic,
							"status", verdict_names[finding->verdict],
							"text", json_from_bytes(finding->text)));
	}
	json_print_new(
		json_pack("{si sb so}", "schema", JSON_SCHEMA, "usable", usable, "checks", checks));
}

static void print_text(const GArray *findings)
{
	static const Style styles[] = { STYLE_PLAIN, STYLE_WARM, STYLE_HOT };
	g_autoptr(Terminal) terminal = terminal_create();

	for (guint i = 0; i < findings->len; i++) {
		const Finding *finding = &g_array_index(findings, Finding, i);

		terminal_paragraph(terminal, styles[finding->verdict], "%-8s %-9s %s",
				   verdict_names[finding->verdict], finding->topic, finding->text);
	}
}

int command_doctor(int argc, char **argv, G_GNUC_UNUSED GError **error)
{
	PlainArguments arguments = plain_arguments_parse(&syntax, argc, argv);
	g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Finding));
	bool usable = true;

	g_array_set_clear_func(findings, finding_deinit);
	check_kernel(findings);
	check_sampling(findings);
	check_user(findings);
	for (guint i = 0; i < findings->len; i++)
		usable &= g_array_index(findings, Finding, i).verdict != VERDICT_FAILED;
	if (arguments.json)
		print_json(findings, usable);
	else
		print_text(findings);
	return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
