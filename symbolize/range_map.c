#include "symbolize/range_map.h"

#include "base/compare.h"
#include "base/search.h"

typedef struct {
	uint64_t start;
	uint64_t end;
	guint value;
	guint priority;
} Range;

/* Holds until the next step's start. */
typedef struct {
	uint64_t start;
	guint value;
} Step;

struct RangeMap {
	GArray *ranges;
	GArray *steps;	 /* NULL when out of date. */
	guint last_step; /* The next question is mostly about the same one. */
};

/* The open ranges of a sweep, the highest priority on top. */
typedef struct {
	const Range **items;
	guint count;
} Heap;

RangeMap *range_map_create(void)
{
	RangeMap *map = g_new0(RangeMap, 1);

	map->ranges = g_array_new(FALSE, FALSE, sizeof(Range));
	return map;
}

void range_map_destroy(RangeMap *map)
{
	g_array_unref(map->ranges);
	g_clear_pointer(&map->steps, g_array_unref);
	g_free(map);
}

void range_map_add(RangeMap *map, uint64_t start, uint64_t end, guint value)
{
	Range range = { start, end, value, map->ranges->len };

	if (start >= end)
		return;
	g_array_append_val(map->ranges, range);
	g_clear_pointer(&map->steps, g_array_unref);
}

static void heap_push(Heap *heap, const Range *range)
{
	guint at = heap->count++;

	for (; at > 0 && heap->items[(at - 1) / 2]->priority < range->priority; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = range;
}

static void heap_pop(Heap *heap)
{
	const Range *last = heap->items[--heap->count];
	guint at = 0;

	for (guint child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		if (child + 1 < heap->count &&
		    heap->items[child + 1]->priority > heap->items[child]->priority)
			child++;
		if (heap->items[child]->priority < last->priority)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
}

static int compare_starts(const void *left, const void *right)
{
	const Range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static GArray *flatten(GArray *ranges)
{
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
	Heap open = { g_new(const Range *, ranges->len + 1), 0 };
	Step step = { 0, RANGE_MAP_NONE };
	guint next = 0;

	g_array_sort(ranges, compare_starts);
	g_array_append_val(steps, step);
	const Range *sorted = (const Range *)ranges->data;
	while (next < ranges->len || open.count > 0) {
		step.start = MIN(next < ranges->len ? sorted[next].start : UINT64_MAX,
				 open.count > 0 ? open.items[0]->end : UINT64_MAX);
		while (next < ranges->len && sorted[next].start == step.start)
			heap_push(&open, &sorted[next++]);
		while (open.count > 0 && open.items[0]->end <= step.start)
			heap_pop(&open);

		guint value = open.count > 0 ? open.items[0]->value : RANGE_MAP_NONE;
		if (value != step.value) {
			step.value = value;
			g_array_append_val(steps, step);
		}
	}
	g_free(open.items);
	return steps;
}

guint range_map_find(RangeMap *map, uint64_t address, uint64_t *limit)
{
	if (!map->steps)
		map->steps = flatten(map->ranges);

	const Step *steps = (const Step *)map->steps->data;
	guint low = map->last_step;

	if (low + 1 >= map->steps->len || address < steps[low].start ||
	    address >= steps[low + 1].start)
		low = map->last_step = SEARCH_LAST_AT_MOST(steps, map->steps->len, start, address);

	guint high = low + 1;
	if (limit && high < map->steps->len)
		*limit = MIN(*limit, steps[high].start);
	return steps[low].value;
}
