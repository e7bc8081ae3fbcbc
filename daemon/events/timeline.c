#include "daemon/events/timeline.h"

#include <stdbool.h>

#include "base/compare.h"

/* Memory up to this size is kept for the next records, which then cause no page faults. */
#define KEPT_BYTES (2 << 20)

typedef struct {
	guint64 time_ns;
	guint offset;
} Entry;

struct Timeline {
	GByteArray *records; /* One after another, as they came. */
	GArray *entries;
	bool is_shuffled;
};

Timeline *timeline_create(void)
{
	Timeline *timeline = g_new0(Timeline, 1);

	timeline->records = g_byte_array_new();
	timeline->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	return timeline;
}

void timeline_destroy(Timeline *timeline)
{
	if (!timeline)
		return;
	g_array_unref(timeline->entries);
	g_byte_array_unref(timeline->records);
	g_free(timeline);
}

static Entry *entry_at(const Timeline *timeline, guint index)
{
	return &g_array_index(timeline->entries, Entry, index);
}

static Record *record_at(const Timeline *timeline, guint index)
{
	return (Record *)(timeline->records->data + entry_at(timeline, index)->offset);
}

static guint room_for(const Record *header)
{
	return (MAX(header->size_bytes, sizeof(*header)) + 7) & ~7U;
}

static Record *make_room(Timeline *timeline, const Record *header)
{
	Entry entry = { header->time_ns, timeline->records->len };
	guint count = timeline->entries->len;

	timeline->is_shuffled |=
		count > 0 && entry_at(timeline, count - 1)->time_ns > entry.time_ns;
	g_array_append_val(timeline->entries, entry);
	g_byte_array_set_size(timeline->records, entry.offset + room_for(header));
	return record_at(timeline, count);
}

void *timeline_add(Timeline *timeline, Record header)
{
	Record *record = make_room(timeline, &header);

	memset(record, 0, room_for(&header));
	*record = header;
	return record;
}

void timeline_add_copy(Timeline *timeline, const Record *record)
{
	memcpy(make_room(timeline, record), record, MAX(record->size_bytes, sizeof(*record)));
}

static int compare_times(const void *left, const void *right)
{
	const Entry *a = left;
	const Entry *b = right;

	return COMPARE(a->time_ns, b->time_ns);
}

static void keep_from(Timeline *timeline, guint first)
{
	g_autoptr(Timeline) late = first < timeline->entries->len ? timeline_create() : NULL;

	for (guint i = first; late && i < timeline->entries->len; i++)
		timeline_add_copy(late, record_at(timeline, i));
	if (timeline->records->len > KEPT_BYTES)
		g_free(g_byte_array_steal(timeline->records, NULL));
	g_byte_array_set_size(timeline->records, 0);
	g_array_set_size(timeline->entries, 0);
	for (guint i = 0; late && i < late->entries->len; i++)
		timeline_add_copy(timeline, record_at(late, i));
}

void timeline_deliver(Timeline *timeline, guint64 until_ns, RecordHandler *handler, void *context)
{
	guint count = 0;

	if (timeline->is_shuffled)
		g_array_sort(timeline->entries, compare_times);
	timeline->is_shuffled = false;
	for (; count < timeline->entries->len && entry_at(timeline, count)->time_ns <= until_ns;
	     count++)
		handler(record_at(timeline, count), context);
	keep_from(timeline, count);
}
