#include "daemon/worker/tally.h"

#include "base/compare.h"
#include "base/ids.h"

/* Later threads share a row for their process; after twice as many rows, one row for all. So a job
 * that makes threads without end does not grow its file without end. */
#define MAX_THREADS 4096
#define MAX_ROWS_WITH_STACKS (128 << 10)

G_STATIC_ASSERT((int)SOURCE_CPU_CLOCK == EVENT_CPU_CLOCK && (int)SOURCE_CYCLES == EVENT_CYCLES &&
		(int)SOURCE_INSTRUCTIONS == EVENT_INSTRUCTIONS);

/* An exec changes these, and not at the same moment. */
typedef struct {
	char name[THREAD_NAME_BYTES + 1];
	guint rank_number;
} ThreadLabel;

struct Tally {
	ProfileWriter *writer;
	Ids *thread_ids;
	GArray *thread_labels;
	Ids *rows_with_stacks; /* Of the whole session. */
	Ids *row_ids;	       /* Since the last flush, as are the rows. */
	GArray *rows;
};

Tally *tally_create(ProfileWriter *writer)
{
	Tally *tally = g_new0(Tally, 1);

	tally->writer = writer;
	tally->thread_ids = ids_create();
	tally->thread_labels = g_array_new(FALSE, TRUE, sizeof(ThreadLabel));
	tally->row_ids = ids_create();
	tally->rows_with_stacks = ids_create();
	tally->rows = g_array_new(FALSE, FALSE, sizeof(SampleRow));
	return tally;
}

void tally_destroy(Tally *tally)
{
	g_array_unref(tally->rows);
	ids_destroy(tally->row_ids);
	ids_destroy(tally->rows_with_stacks);
	g_array_unref(tally->thread_labels);
	ids_destroy(tally->thread_ids);
	g_free(tally);
}

static bool has_room(const Tally *tally, const ThreadRow *thread, guint limit)
{
	return ids_count(tally->thread_ids) < limit ||
	       ids_find(tally->thread_ids, thread->pid, thread->tid) >= 0;
}

static guint find_thread(Tally *tally, const SampleRecord *sample)
{
	ThreadLabel label = { 0 };
	ThreadRow thread = { sample->header.pid, sample->tid, label.name, NULL,
			     sample->rank_number };
	guint id = 0;

	memcpy(label.name, sample->thread_name, THREAD_NAME_BYTES);
	if (!has_room(tally, &thread, MAX_THREADS)) {
		thread.tid = 0;
		thread.pid = has_room(tally, &thread, 2 * MAX_THREADS) ? thread.pid : 0;
		thread.rank_number *= thread.pid != 0;
		label = (ThreadLabel){ .name = "(other threads)" };
	}
	label.rank_number = thread.rank_number;

	bool is_new = ids_add(tally->thread_ids, thread.pid, thread.tid, &id);
	if (is_new)
		g_array_set_size(tally->thread_labels, id + 1);

	ThreadLabel *known = &g_array_index(tally->thread_labels, ThreadLabel, id);
	if (is_new || !g_str_equal(known->name, label.name) ||
	    known->rank_number != label.rank_number) {
		*known = label;
		profile_writer_put_thread(tally->writer, id, &thread);
	}
	return id;
}

bool tally_has_room(Tally *tally, const SampleRecord *sample, guint site, guint caller)
{
	guint64 thread = find_thread(tally, sample);
	guint64 place = (guint64)caller << 32 | site;
	guint id = 0;

	if (ids_count(tally->rows_with_stacks) >= MAX_ROWS_WITH_STACKS)
		return ids_find(tally->rows_with_stacks, thread, place) >= 0;
	ids_add(tally->rows_with_stacks, thread, place, &id);
	return true;
}

void tally_add(Tally *tally, const SampleRecord *sample, guint site, guint caller)
{
	SampleRow fresh = { .event = sample->source,
			    .thread = find_thread(tally, sample),
			    .site = site,
			    .caller = caller,
			    .on_efficiency_core = sample->on_efficiency_core };
	guint id = 0;

	if (ids_add(tally->row_ids, sample_row_origin(&fresh), (guint64)caller << 32 | site, &id))
		g_array_append_val(tally->rows, fresh);

	SampleRow *row = &g_array_index(tally->rows, SampleRow, id);
	row->count++;
	row->weight += sample->weight;
}

static int compare_keys(const void *left, const void *right)
{
	const SampleRow *a = left;
	const SampleRow *b = right;
	guint64 a_owner = (guint64)a->event << 32 | a->thread;
	guint64 b_owner = (guint64)b->event << 32 | b->thread;

	return a_owner != b_owner ? COMPARE(a_owner, b_owner) : COMPARE(a->site, b->site);
}

void tally_flush(Tally *tally)
{
	/* In the table's order, each of its pages is fetched once. */
	g_array_sort(tally->rows, compare_keys);
	for (guint i = 0; i < tally->rows->len; i++)
		profile_writer_add_samples(tally->writer,
					   &g_array_index(tally->rows, SampleRow, i));
	g_array_set_size(tally->rows, 0);
	ids_clear(tally->row_ids);
}
