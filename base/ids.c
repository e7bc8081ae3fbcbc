#include "base/ids.h"

typedef struct {
	guint64 first;
	guint64 second;
	guint id;
} Pair;

struct Ids {
	GHashTable *pairs;
	guint count;
};

/* g_int64_hash ignores the upper 32 bits. */
static guint hash_pair(const void *key)
{
	const Pair *pair = key;
	const guint64 golden_ratio = 0x9e3779b97f4a7c15;

	return (pair->first * golden_ratio + pair->second) * golden_ratio >> 32;
}

static gboolean pairs_equal(const void *left, const void *right)
{
	const Pair *a = left;
	const Pair *b = right;

	return a->first == b->first && a->second == b->second;
}

Ids *ids_create(void)
{
	Ids *ids = g_new0(Ids, 1);

	ids->pairs = g_hash_table_new_full(hash_pair, pairs_equal, g_free, NULL);
	return ids;
}

void ids_destroy(Ids *ids)
{
	g_hash_table_unref(ids->pairs);
	g_free(ids);
}

guint ids_count(const Ids *ids)
{
	return ids->count;
}

gint ids_find(const Ids *ids, guint64 first, guint64 second)
{
	const Pair *pair = g_hash_table_lookup(ids->pairs, &(Pair){ first, second, 0 });

	return pair ? (gint)pair->id : -1;
}

bool ids_add(Ids *ids, guint64 first, guint64 second, guint *id)
{
	gint known = ids_find(ids, first, second);

	*id = known >= 0 ? (guint)known : ids->count++;
	if (known < 0)
		g_hash_table_add(ids->pairs,
				 g_memdup2(&(Pair){ first, second, *id }, sizeof(Pair)));
	return known < 0;
}

void ids_forget(Ids *ids, guint64 first, guint64 second)
{
	g_hash_table_remove(ids->pairs, &(Pair){ first, second, 0 });
}
