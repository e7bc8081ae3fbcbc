#include "store/merge.h"

#include "base/error.h"
#include "base/ids.h"
#include "store/merged_history.h"

struct Merge {
	Profile *whole;
	guint file_count;
	guint64 total_weight;

	GHashTable *modules; /* From a text to one more than the id, as are the threads. */
	GHashTable *threads;
	Ids *functions;
	Ids *sites;
	Ids *frames;
	Ids *samples;
	Ids *evidence;
	MergedHistory *history;
};

/* One profile's ids in the whole. */
typedef struct {
	const Profile *part;
	guint *modules;
	guint *threads;
	guint *functions;
	guint *sites;
	guint *frames; /* By number, NO_FRAME too. */
} Renumbering;

Merge *merge_create(void)
{
	Merge *merge = g_new0(Merge, 1);

	merge->whole = profile_create();
	merge->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	merge->threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	merge->functions = ids_create();
	merge->sites = ids_create();
	merge->frames = ids_create();
	merge->samples = ids_create();
	merge->evidence = ids_create();
	merge->history = merged_history_create();
	return merge;
}

void merge_destroy(Merge *merge)
{
	merged_history_destroy(merge->history);
	ids_destroy(merge->evidence);
	ids_destroy(merge->samples);
	ids_destroy(merge->frames);
	ids_destroy(merge->sites);
	ids_destroy(merge->functions);
	g_hash_table_unref(merge->threads);
	g_hash_table_unref(merge->modules);
	profile_destroy(merge->whole);
	g_free(merge);
}

/* Takes the key. Returns whether it is new. */
static bool find_by_text(GHashTable *table, char *key, guint *id)
{
	guint known = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));

	*id = known ? known - 1 : g_hash_table_size(table);
	g_hash_table_insert(table, key, GUINT_TO_POINTER(*id + 1));
	return !known;
}

static void add_modules(Merge *merge, const Renumbering *ids)
{
	for (guint i = 0; i < ids->part->modules->len; i++) {
		ModuleRow row = g_array_index(ids->part->modules, ModuleRow, i);
		char *key = row.build_id ? g_strdup(row.build_id)
					 : g_strdup_printf("%s %" G_GINT64_FORMAT, row.path,
							   row.modified_us);

		if (!find_by_text(merge->modules, key, &ids->modules[i]))
			continue;
		row.path = g_strdup(row.path);
		row.build_id = g_strdup(row.build_id);
		row.note = g_strdup(row.note);
		g_array_append_val(merge->whole->modules, row);
	}
}

static void add_threads(Merge *merge, const Renumbering *ids)
{
	for (guint i = 0; i < ids->part->threads->len; i++) {
		ThreadRow row = g_array_index(ids->part->threads, ThreadRow, i);
		const char *host = row.host ?: ids->part->session.host;

		if (!find_by_text(
			    merge->threads,
			    g_strdup_printf("%u %u %u %s", row.rank_number, row.pid, row.tid, host),
			    &ids->threads[i]))
			continue;
		row.name = g_strdup(row.name);
		row.host = g_strdup(host);
		g_array_append_val(merge->whole->threads, row);
	}
}

static void add_functions(Merge *merge, const Renumbering *ids)
{
	for (guint i = 0; i < ids->part->functions->len; i++) {
		FunctionRow row = g_array_index(ids->part->function_rows, FunctionRow, i);
		Function *function = ids->part->functions->pdata[i];
		/* The same address may hold other code, in a kernel or from a compiler at run time.
		 */
		guint64 shape = g_str_hash(function->name) +
				31 * (function->blocks->len + 31 * function->loops->len);

		row.module = ids->modules[row.module];
		if (!ids_add(merge->functions, shape << 32 | row.module, function->entry.value,
			     &ids->functions[i]))
			continue;
		g_bytes_ref(row.encoded);
		g_array_append_val(merge->whole->function_rows, row);
		g_ptr_array_add(merge->whole->functions, function_share(function));
	}
}

static void add_sites(Merge *merge, const Renumbering *ids)
{
	for (guint i = 0; i < ids->part->sites->len; i++) {
		SiteRow row = g_array_index(ids->part->sites, SiteRow, i);

		row.module = ids->modules[row.module];
		row.function =
			row.function == NO_INDEX ? NO_INDEX : (gint)ids->functions[row.function];
		if (ids_add(merge->sites, (guint64)row.module << 32 | (guint)row.function,
			    row.address.value, &ids->sites[i]))
			g_array_append_val(merge->whole->sites, row);
	}
}

static void add_frames(Merge *merge, const Renumbering *ids)
{
	for (guint i = 0; i < ids->part->frames->len; i++) {
		FrameRow row = g_array_index(ids->part->frames, FrameRow, i);

		row.caller = ids->frames[row.caller];
		row.site = row.site == NO_INDEX ? NO_INDEX : (gint)ids->sites[row.site];
		if (ids_add(merge->frames, row.caller, (guint64)row.kind << 32 | (guint)row.site,
			    &ids->frames[i + 1]))
			g_array_append_val(merge->whole->frames, row);
		ids->frames[i + 1]++;
	}
}

static bool add_samples(Merge *merge, const Renumbering *ids, GError **error)
{
	GArray *rows = merge->whole->samples;

	for (guint i = 0; i < ids->part->samples->len; i++) {
		SampleRow row = g_array_index(ids->part->samples, SampleRow, i);
		guint id = 0;

		merge->total_weight += MAX(row.weight, row.count);
		if (merge->total_weight > G_MAXINT64)
			return error_set(error, "together they hold more time than a profile can");
		row.thread = ids->threads[row.thread];
		row.site = ids->sites[row.site];
		row.caller = ids->frames[row.caller];
		if (ids_add(merge->samples, sample_row_origin(&row),
			    (guint64)row.caller << 32 | row.site, &id)) {
			g_array_append_val(rows, row);
		} else {
			g_array_index(rows, SampleRow, id).count += row.count;
			g_array_index(rows, SampleRow, id).weight += row.weight;
		}
	}
	return true;
}

static void add_evidence(Merge *merge, const Renumbering *ids)
{
	GArray *rows = merge->whole->evidence;

	for (guint i = 0; i < ids->part->evidence->len; i++) {
		Evidence row = g_array_index(ids->part->evidence, Evidence, i);
		EvidenceKey *key = &row.key;
		guint id = 0;

		key->block.function = ids->functions[key->block.function];
		key->per.function = ids->functions[key->per.function];
		if (ids_add(merge->evidence,
			    (guint64)key->kind << 58 | (guint64)key->block.function << 28 |
				    key->block.block,
			    (guint64)key->source << 58 | (guint64)key->per.function << 28 |
				    key->per.block,
			    &id))
			g_array_append_val(rows, row);
		else
			evidence_add(&g_array_index(rows, Evidence, id).sums, &row.sums);
	}
}

/* Of two texts that differ the first in order is kept, whichever came first. */
static void keep_least(char **text, const char *other)
{
	if (other && (!*text || strcmp(other, *text) < 0)) {
		g_free(*text);
		*text = g_strdup(other);
	}
}

static void begin_session(SessionRow *whole, const SessionRow *part)
{
	*whole = *part;
	whole->name = whole->command = whole->host = whole->ending = NULL;
	whole->cpu_vendor = g_strdup(part->cpu_vendor);
	whole->samples = whole->lost = whole->throttles = 0;
	whole->missed_seconds = whole->starved_seconds = 0;
}

static void add_session(SessionRow *whole, const SessionRow *part)
{
	double share = (double)part->samples / (double)MAX(whole->samples + part->samples, 1);
	double ends_us = MAX((double)whole->started_us + whole->elapsed_seconds * G_USEC_PER_SEC,
			     (double)part->started_us + part->elapsed_seconds * G_USEC_PER_SEC);

	keep_least(&whole->name, part->name);
	keep_least(&whole->command, part->command);
	keep_least(&whole->host, part->host);
	/* Why a part is incomplete matters more than how the others ended. */
	if (whole->complete && !part->complete)
		g_clear_pointer(&whole->ending, g_free);
	whole->complete &= part->complete;
	if (whole->complete == part->complete)
		keep_least(&whole->ending, part->ending);
	whole->pid = whole->pid == part->pid ? whole->pid : 0;
	whole->is_whole_run &= part->is_whole_run;
	whole->precise &= part->precise;
	whole->clock_hz += (part->clock_hz - whole->clock_hz) * share;
	if (part->efficiency_clock_hz > 0)
		whole->efficiency_clock_hz +=
			(part->efficiency_clock_hz - whole->efficiency_clock_hz) *
			(whole->efficiency_clock_hz > 0 ? share : 1);
	whole->rate_hz += (part->rate_hz - whole->rate_hz) * share;
	whole->cost += (part->cost - whole->cost) * share;
	whole->started_us = MIN(whole->started_us, part->started_us);
	whole->elapsed_seconds = (ends_us - (double)whole->started_us) / G_USEC_PER_SEC;
	whole->samples += part->samples;
	whole->lost += part->lost;
	whole->missed_seconds += part->missed_seconds;
	whole->throttles += part->throttles;
	whole->starved_seconds += part->starved_seconds;
}

static bool add_profile(Merge *merge, const Profile *part, GError **error)
{
	SessionRow *session = &merge->whole->session;
	g_autofree guint *modules = g_new(guint, part->modules->len);
	g_autofree guint *threads = g_new(guint, part->threads->len);
	g_autofree guint *functions = g_new(guint, part->functions->len);
	g_autofree guint *sites = g_new(guint, part->sites->len);
	g_autofree guint *frames = g_new0(guint, part->frames->len + 1);
	Renumbering ids = { part, modules, threads, functions, sites, frames };

	if (merge->file_count++ == 0)
		begin_session(session, &part->session);
	if (part->session.event != session->event)
		return error_set(error,
				 "it has samples of %s, and the others of %s; record all with "
				 "the same --event",
				 profile_event_name(part->session.event),
				 profile_event_name(session->event));
	add_session(session, &part->session);
	add_modules(merge, &ids);
	add_threads(merge, &ids);
	add_functions(merge, &ids);
	add_sites(merge, &ids);
	add_frames(merge, &ids);
	add_evidence(merge, &ids);
	merged_history_add(merge->history, part, functions);
	return add_samples(merge, &ids, error);
}

bool merge_add_file(Merge *merge, const char *path, GError **error)
{
	g_autoptr(Profile) part = profile_load_again(path, merge->whole, true, error);

	if (!part)
		return false;
	if (add_profile(merge, part, error))
		return true;
	g_prefix_error(error, "cannot merge %s: ", path);
	return false;
}

Profile *merge_take_profile(Merge *merge)
{
	merged_history_put(merge->history, merge->whole);
	return g_steal_pointer(&merge->whole);
}
