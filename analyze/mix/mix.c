#include "analyze/mix/mix.h"

#include "analyze/mix/counters.h"
#include "base/compare.h"

typedef struct {
	CounterKey key;
	guint64 count;
} Sum;

struct Mix {
	GHashTable *places; /* By key: one more than the index of its Sum. */
	GArray *sums;
	guint64 total;
};

Mix *mix_create(void)
{
	Mix *mix = g_new0(Mix, 1);

	mix->places = g_hash_table_new(NULL, NULL);
	mix->sums = g_array_new(FALSE, FALSE, sizeof(Sum));
	return mix;
}

void mix_destroy(Mix *mix)
{
	g_hash_table_unref(mix->places);
	g_array_unref(mix->sums);
	g_free(mix);
}

static void add_sum(Mix *mix, Sum sum)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(mix->places, GUINT_TO_POINTER(sum.key)));

	if (place > 0) {
		g_array_index(mix->sums, Sum, place - 1).count += sum.count;
	} else {
		g_array_append_val(mix->sums, sum);
		g_hash_table_insert(mix->places, GUINT_TO_POINTER(sum.key),
				    GUINT_TO_POINTER(mix->sums->len));
	}
}

void mix_add_instruction(Mix *mix, const Instruction *instruction, guint64 times)
{
	CounterKeys keys;

	if (times == 0)
		return;
	mix->total += times;
	counters_find(instruction, &keys);
	for (guint i = 0; i < keys.count; i++)
		add_sum(mix, (Sum){ keys.keys[i], times });
}

void mix_add(Mix *mix, const Mix *more)
{
	mix->total += more->total;
	for (guint i = 0; i < more->sums->len; i++)
		add_sum(mix, g_array_index(more->sums, Sum, i));
}

guint64 mix_total(const Mix *mix)
{
	return mix->total;
}

static int compare_keys(const void *left, const void *right)
{
	guint32 a = ((const Sum *)left)->key;
	guint32 b = ((const Sum *)right)->key;

	return COMPARE(a, b);
}

/* The sort is stable, so the counters stay as they are. */
static int compare_opcodes(const void *left, const void *right)
{
	const MixEntry *a = left;
	const MixEntry *b = right;

	return a->is_opcode && b->is_opcode ? strcmp(a->name, b->name)
					    : a->is_opcode - b->is_opcode;
}

GArray *mix_list(const Mix *mix)
{
	GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(MixEntry), mix->sums->len);
	g_autoptr(GArray) sums = g_array_copy(mix->sums);

	g_array_sort(sums, compare_keys);
	for (guint i = 0; i < sums->len; i++) {
		Sum sum = g_array_index(sums, Sum, i);
		g_autofree char *name = counter_name(sum.key);
		MixEntry entry = { .is_opcode = sum.key >> COUNTER_MEMBER_BITS == COUNTER_OPCODE,
				   .count = sum.count };

		g_strlcpy(entry.name, name, sizeof(entry.name));
		g_array_append_val(entries, entry);
	}
	g_array_sort(entries, compare_opcodes);
	return entries;
}
