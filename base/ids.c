#include "base/ids.h"

/* A GHashTable would take four misses of the cache for a look-up, where this takes one. A worker
 * makes several for each frame of each sample, with caches that the job has just emptied. */

#define FIRST_SLOT_BITS 3

typedef struct {
	guint64 first;
	guint64 second;
	gint id; /* -1 once it is forgotten. */
	bool is_used;
} Slot;

struct Ids {
	Slot *slots; /* Probed in turn, and never over three quarters full. */
	guint slot_bits;
	gsize used_slots;
	guint count;
};

Ids *ids_create(void)
{
	Ids ids = { g_new0(Slot, 1 << FIRST_SLOT_BITS), .slot_bits = FIRST_SLOT_BITS };

	return g_memdup2(&ids, sizeof(ids));
}

void ids_destroy(Ids *ids)
{
	g_free(ids->slots);
	g_free(ids);
}

guint ids_count(const Ids *ids)
{
	return ids->count;
}

static gsize count_slots(const Ids *ids)
{
	return (gsize)1 << ids->slot_bits;
}

static guint64 stir(guint64 bits)
{
	const guint64 golden_ratio = 0x9e3779b97f4a7c15;

	return (bits ^ bits >> 32) * golden_ratio;
}

/* The pair's, or the free one that it would get. */
static Slot *find_slot(const Ids *ids, guint64 first, guint64 second)
{
	for (gsize i = stir(stir(stir(first) + second)) >> (64 - ids->slot_bits);; i++) {
		Slot *slot = &ids->slots[i & (count_slots(ids) - 1)];

		if (!slot->is_used || (slot->first == first && slot->second == second))
			return slot;
	}
}

static void grow(Ids *ids)
{
	g_autofree Slot *old = ids->slots;
	gsize old_count = count_slots(ids);

	ids->slot_bits++;
	ids->slots = g_new0(Slot, 2 * old_count);
	for (gsize i = 0; i < old_count; i++)
		if (old[i].is_used)
			*find_slot(ids, old[i].first, old[i].second) = old[i];
}

gint ids_find(const Ids *ids, guint64 first, guint64 second)
{
	const Slot *slot = find_slot(ids, first, second);

	return slot->is_used ? slot->id : -1;
}

bool ids_add(Ids *ids, guint64 first, guint64 second, guint *id)
{
	Slot *slot = find_slot(ids, first, second);

	if (slot->is_used && slot->id >= 0) {
		*id = (guint)slot->id;
		return false;
	}
	*id = ids->count++;
	ids->used_slots += !slot->is_used;
	*slot = (Slot){ first, second, (gint)*id, true };
	if (ids->used_slots > count_slots(ids) / 4 * 3)
		grow(ids);
	return true;
}

void ids_forget(Ids *ids, guint64 first, guint64 second)
{
	find_slot(ids, first, second)->id = -1;
}

void ids_clear(Ids *ids)
{
	memset(ids->slots, 0, count_slots(ids) * sizeof(Slot));
	ids->used_slots = ids->count = 0;
}
