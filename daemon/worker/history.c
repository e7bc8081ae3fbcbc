#include "daemon/worker/history.h"

#include "base/clock.h"
#include "base/ids.h"
#include "store/series.h"

/* A loop gets a row once it has this many samples, and this part of all samples so far. */
#define MIN_SAMPLES 8
#define MIN_SHARE 0.005
/* How long a site may wait for the reader to say which loop it is in. */
#define MAX_FLUSHES_WAITED 60

typedef struct {
	Series series;
	guint64 samples;
	guint flushes_waited;
} SiteSum;

typedef struct {
	Series series;
	guint64 samples;
	gint function;
	guint loop;
	gint row;
	bool has_changed;
} LoopSum;

struct History {
	ProfileWriter *writer;
	const SessionRow *session;
	Resolver *resolver;
	guint64 started_ns; /* On the samples' clock. */
	GHashTable *sites;  /* SiteSum by site, of samples not yet given to a loop. */
	Ids *loop_ids;
	GArray *loops; /* LoopSum. */
	LoopSum whole;
	gint row_count;
};

History *history_create(ProfileWriter *writer, const SessionRow *session, Resolver *resolver)
{
	History *history = g_new0(History, 1);

	history->writer = writer;
	history->session = session;
	history->resolver = resolver;
	history->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	history->loop_ids = ids_create();
	history->loops = g_array_new(FALSE, FALSE, sizeof(LoopSum));
	history->whole = (LoopSum){ .function = NO_INDEX, .row = NO_INDEX };
	return history;
}

void history_destroy(History *history)
{
	g_array_unref(history->loops);
	ids_destroy(history->loop_ids);
	g_hash_table_unref(history->sites);
	g_free(history);
}

static guint64 find_start_ns(const SessionRow *session)
{
	gint64 since_us = session->started_us ? g_get_real_time() - session->started_us : 0;

	return clock_now_ns() - (guint64)MAX(since_us, 0) * 1000;
}

void history_add(History *history, const SampleRecord *sample, guint site)
{
	if (sample->source != history->session->event)
		return;
	if (!history->started_ns)
		history->started_ns = find_start_ns(history->session);

	guint64 time_ns = MAX(sample->header.time_ns, history->started_ns) - history->started_ns;
	SiteSum *sum = g_hash_table_lookup(history->sites, GUINT_TO_POINTER(site));

	if (!sum) {
		sum = g_new0(SiteSum, 1);
		g_hash_table_insert(history->sites, GUINT_TO_POINTER(site), sum);
	}
	series_add(&sum->series, time_ns, sample->weight);
	sum->samples++;
	series_add(&history->whole.series, time_ns, sample->weight);
	history->whole.samples++;
	history->whole.has_changed = true;
}

static LoopSum *find_loop(History *history, guint function, guint loop)
{
	LoopSum fresh = { .function = (gint)function, .loop = loop, .row = NO_INDEX };
	guint id = 0;

	if (ids_add(history->loop_ids, function, loop, &id))
		g_array_append_val(history->loops, fresh);
	return &g_array_index(history->loops, LoopSum, id);
}

/* Returns whether the site's sum is done with. */
static gboolean give_to_loop(gpointer site, gpointer value, gpointer context)
{
	History *history = context;
	SiteSum *sum = value;
	Place place = resolver_find_place(history->resolver, GPOINTER_TO_UINT(site));

	if (!place.code)
		return ++sum->flushes_waited > MAX_FLUSHES_WAITED;
	gint index = function_block(place.code, place.id.block)->loop;

	if (index != NO_INDEX) {
		LoopSum *loop = find_loop(history, place.id.function, (guint)index);

		series_add_series(&loop->series, &sum->series);
		loop->samples += sum->samples;
		loop->has_changed = true;
	}
	return TRUE;
}

static void put_row(History *history, LoopSum *sum)
{
	if (!sum->has_changed)
		return;
	g_autoptr(GBytes) weights = series_encode(&sum->series);

	if (sum->row == NO_INDEX)
		sum->row = history->row_count++;
	sum->has_changed = false;
	profile_writer_put_history(
		history->writer, (guint)sum->row,
		&(HistoryRow){ sum->function, sum->loop, sum->series.doublings, weights });
}

void history_flush(History *history)
{
	double least_samples = MAX(MIN_SAMPLES, MIN_SHARE * (double)history->whole.samples);

	g_hash_table_foreach_remove(history->sites, give_to_loop, history);
	put_row(history, &history->whole);
	for (guint i = 0; i < history->loops->len; i++) {
		LoopSum *loop = &g_array_index(history->loops, LoopSum, i);

		if (loop->row != NO_INDEX || (double)loop->samples >= least_samples)
			put_row(history, loop);
	}
}
