#include "analyze/advice/reloads.h"

#include "analyze/effects.h"
#include "base/compare.h"

/* Code that uses so many may well load again for lack of registers. */
#define MOST_VECTOR_REGISTERS 14
/* Of the repeats; the registers cannot hold all the rest. */
#define SAVED_PART 0.75

typedef struct {
	const MemoryAccess *access;
	guint calls_before;
	guint foreign_stores_before; /* Through other pointers. */
	guint foreign_before;	     /* Their loads and stores. */
} Touch;

static bool is_data(const PathAnalysis *path, const MemoryAccess *access)
{
	const Instruction *instruction = &path->code.instructions[access->instruction];

	return path->classes[access->instruction].is_simd &&
	       !operand_is_variable(&instruction->operands[access->operand]);
}

static GArray *list_touches(const PathAnalysis *path)
{
	const Streams *streams = path->prediction->streams;
	g_autofree guint *own_stores = g_new0(guint, streams->stream_count);
	g_autofree guint *own = g_new0(guint, streams->stream_count);
	GArray *touches = g_array_new(FALSE, FALSE, sizeof(Touch));
	guint calls = 0, stores = 0;

	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *access = &streams->accesses[i];
		Touch touch = { access, calls, stores - own_stores[access->stream],
				touches->len - own[access->stream] };

		calls += path->code.instructions[access->instruction].info.meta.category ==
			 ZYDIS_CATEGORY_CALL;
		if (!is_data(path, access))
			continue;
		g_array_append_val(touches, touch);
		own[access->stream]++;
		own_stores[access->stream] += access->stores;
		stores += access->stores;
	}
	return touches;
}

static gint compare_cells(const MemoryAccess *left, const MemoryAccess *right)
{
	return left->stream != right->stream ? COMPARE(left->stream, right->stream)
					     : COMPARE(left->offset_bytes, right->offset_bytes);
}

/* By cell, and then in the order of the path. */
static gint compare_touches(gconstpointer a, gconstpointer b)
{
	const MemoryAccess *left = ((const Touch *)a)->access;
	const MemoryAccess *right = ((const Touch *)b)->access;
	gint order = compare_cells(left, right);

	return order ? order : COMPARE(left->instruction, right->instruction);
}

static guint count_repeats(const GArray *touches)
{
	const Touch *stored = NULL;
	guint repeats = 0;

	for (guint i = 0; i < touches->len; i++) {
		const Touch *touch = &g_array_index(touches, Touch, i);

		if (i == 0 || compare_cells(touch[-1].access, touch->access) != 0 ||
		    touch[-1].calls_before != touch->calls_before)
			stored = NULL;
		else if (touch->access->stores)
			repeats += stored && touch->foreign_before > stored->foreign_before;
		else
			repeats += touch->foreign_stores_before > touch[-1].foreign_stores_before;
		if (touch->access->stores)
			stored = touch;
	}
	return repeats;
}

/* An access that is folded into arithmetic is as much work as one that stands alone. */
static guint count_work(const PathAnalysis *path)
{
	guint work = path->code.count;

	for (guint i = 0; i < path->code.count; i++)
		work += path->classes[i].bytes_loaded && path->classes[i].work != WORK_MOVE;
	return work;
}

Reloads reloads_find(const PathAnalysis *path)
{
	const Metrics *metrics = &path->metrics;

	if (!path->prediction->streams || MAX(MAX(metrics->xmm_registers, metrics->ymm_registers),
					      metrics->zmm_registers) >= MOST_VECTOR_REGISTERS)
		return (Reloads){ .gain = 1 };
	g_autoptr(GArray) touches = list_touches(path);

	g_array_sort(touches, compare_touches);
	guint repeats = count_repeats(touches);

	return (Reloads){ touches->len, repeats,
			  1 / (1 - SAVED_PART * repeats / count_work(path)) };
}
