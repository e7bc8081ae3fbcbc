/* Prometheus's text format, for node_exporter's textfile collector: gauges for the top loops. */
#include "base/text.h"
#include "cli/export/export.h"
#include "cli/json/parts.h"
#include "cli/text/format.h"
#include "cli/view/stacks/outline.h"

#define USUAL_LOOPS 20

/* A gauge that is a member of the JSON, as json_find_figure takes it. */
typedef struct {
	const char *name;
	const char *member;
	const char *part;
	const char *help;
} Gauge;

static const Gauge profile_gauges[] = {
	{ "perfd_profile_cpu_seconds", "cpu_seconds", NULL,
	  "CPU time that the samples stand for." },
	{ "perfd_profile_samples", "samples", NULL, "Samples that were kept." },
	{ "perfd_profile_lost_samples", "lost", NULL, "Samples that could not be kept." },
};

static const Gauge loop_gauges[] = {
	{ "perfd_loop_self_ratio", "self", NULL, "Share of the time in the loop's own code." },
	{ "perfd_loop_nest_ratio", "nest", NULL, "Share of the time in it and its inner loops." },
	{ "perfd_loop_inclusive_ratio", "total", NULL,
	  "Share of the time in those and their callees." },
	{ "perfd_loop_trips", "trips", "value", "Measured iterations for each entry." },
	{ "perfd_loop_cycles_per_iteration", "cycles_per_iteration", "value",
	  "Measured cycles for an iteration." },
	{ "perfd_loop_predicted_cycles", "paths", "cycles",
	  "Modelled cycles for an iteration of the hottest path." },
	{ "perfd_loop_vectorization_ratio", "paths", "vectorization",
	  "Vectorized part of the hottest path." },
};

typedef struct {
	char *labels;
	json_t *figures;
} Series;

static void series_deinit(gpointer data)
{
	g_free(((Series *)data)->labels);
	json_decref(((Series *)data)->figures);
}

static GArray *series_list_create(void)
{
	GArray *list = g_array_new(FALSE, FALSE, sizeof(Series));

	g_array_set_clear_func(list, series_deinit);
	return list;
}

static void append_label(GString *labels, const char *name, const char *bytes)
{
	g_autofree char *text = text_printable(bytes ? bytes : "");

	g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
	for (const char *next = text; *next; next++) {
		if (*next == '"' || *next == '\\')
			g_string_append_c(labels, '\\');
		g_string_append_c(labels, *next);
	}
	g_string_append_c(labels, '"');
}

static GString *label_session(const View *view)
{
	GString *labels = g_string_new(NULL);

	append_label(labels, "session", view->session->name);
	append_label(labels, "command", view->session->command);
	return labels;
}

/* A loop's id is its rank, which changes from one profile to the next, so it is no label. */
static char *label_loop(const View *view, const LoopView *loop, const json_t *figures)
{
	GString *labels = label_session(view);
	g_autofree char *source = format_line(loop->file, loop->line);

	append_label(labels, "function", loop->function->name);
	append_label(labels, "source", source);
	append_label(labels, "module", loop->function->module->row->path);
	append_label(labels, "address", json_string_value(json_object_get(figures, "address")));
	return g_string_free(labels, FALSE);
}

static GArray *list_loop_series(const ExportRequest *request)
{
	g_autoptr(GPtrArray) loops = outline_list_work_loops(request->view);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GArray *list = series_list_create();

	for (guint i = 0; i < view_options_limit(request->options, USUAL_LOOPS, loops->len); i++) {
		Series series = { .figures = json_from_loop(request->view, loops->pdata[i]) };

		series.labels = label_loop(request->view, loops->pdata[i], series.figures);
		/* Two builds at one path may give the same labels, for which a collector would drop
		 * the whole file. */
		if (g_hash_table_contains(seen, series.labels)) {
			series_deinit(&series);
			continue;
		}
		g_hash_table_add(seen, series.labels);
		g_array_append_val(list, series);
	}
	return list;
}

/* A figure that is not known has no sample. */
static void append_gauge(GString *out, const Gauge *gauge, const GArray *list)
{
	gsize start = out->len;

	for (guint i = 0; i < list->len; i++) {
		const Series *series = &g_array_index(list, Series, i);
		const json_t *value = json_find_figure(series->figures, gauge->member, gauge->part);
		char number[G_ASCII_DTOSTR_BUF_SIZE];

		if (!json_is_number(value))
			continue;
		if (out->len == start)
			g_string_append_printf(out, "# HELP %s %s\n# TYPE %s gauge\n", gauge->name,
					       gauge->help, gauge->name);
		g_ascii_formatd(number, sizeof(number), "%.12g", json_number_value(value));
		g_string_append_printf(out, "%s{%s} %s\n", gauge->name, series->labels, number);
	}
}

bool export_prometheus(const ExportRequest *request, GString *out, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GArray) profile = series_list_create();
	g_autoptr(GArray) loops = list_loop_series(request);
	Series whole = { g_string_free(label_session(request->view), FALSE),
			 json_start_document(request->view) };

	g_array_append_val(profile, whole);
	for (gsize i = 0; i < G_N_ELEMENTS(profile_gauges); i++)
		append_gauge(out, &profile_gauges[i], profile);
	for (gsize i = 0; i < G_N_ELEMENTS(loop_gauges); i++)
		append_gauge(out, &loop_gauges[i], loops);
	return true;
}
