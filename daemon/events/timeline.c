#include "daemon/events/timeline.h"

struct Timeline {
	GPtrArray *records;
};

Timeline *timeline_create(void)
{
	Timeline *timeline = g_new0(Timeline, 1);

	timeline->records = g_ptr_array_new_with_free_func(g_free);
	return timeline;
}

void timeline_destroy(Timeline *timeline)
{
	if (!timeline)
		return;
	g_ptr_array_unref(timeline->records);
	g_free(timeline);
}

void *timeline_add(Timeline *timeline, Record header)
{
	Record *record = g_malloc0(MAX(header.size_bytes, sizeof(header)));

	*record = header;
	g_ptr_array_add(timeline->records, record);
	return record;
}

static int compare_times(const void *left, const void *right)
{
	const Record *a = *(const Record *const *)left;
	const Record *b = *(const Record *const *)right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void timeline_deliver(Timeline *timeline, guint64 until_ns, RecordHandler *handler, void *context)
{
	GPtrArray *records = timeline->records;
	guint count = 0;

	g_ptr_array_sort(records, compare_times);
	for (; count < records->len; count++) {
		Record *record = g_ptr_array_index(records, count);

		if (record->time_ns > until_ns)
			break;
		handler(record, context);
	}
	g_ptr_array_remove_range(records, 0, count);
}
