#include "daemon/worker/spaces.h"

typedef struct {
	ProcessAddr start;
	ProcessAddr end;
	FileOffset offset;
	guint file;
} Mapping;

struct Spaces {
	GHashTable *by_pid; /* Arrays of Mapping, in order and not overlapping. */
};

Spaces *spaces_create(void)
{
	Spaces *spaces = g_new0(Spaces, 1);

	spaces->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return spaces;
}

void spaces_destroy(Spaces *spaces)
{
	g_hash_table_unref(spaces->by_pid);
	g_free(spaces);
}

static GArray *find_space(const Spaces *spaces, guint pid)
{
	return g_hash_table_lookup(spaces->by_pid, GUINT_TO_POINTER(pid));
}

static Mapping *mapping_at(const GArray *space, guint index)
{
	return &g_array_index(space, Mapping, index);
}

static guint first_ending_after(const GArray *space, ProcessAddr address)
{
	guint low = 0;
	guint high = space->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (mapping_at(space, middle)->end.value <= address.value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Leaves no mapping across the address. Returns the index of the first one from there on. */
static guint split_at(GArray *space, ProcessAddr address)
{
	guint index = first_ending_after(space, address);

	if (index == space->len || mapping_at(space, index)->start.value >= address.value)
		return index;

	Mapping upper = *mapping_at(space, index);
	upper.offset.value += address.value - upper.start.value;
	upper.start = mapping_at(space, index)->end = address;
	g_array_insert_val(space, index + 1, upper);
	return index + 1;
}

void spaces_map(Spaces *spaces, const MapRecord *map)
{
	GArray *space = find_space(spaces, map->header.pid);
	Mapping mapping = { { map->process_addr },
			    { map->process_addr + map->size_bytes },
			    { map->file_offset },
			    map->file };

	if (mapping.end.value <= mapping.start.value)
		return;
	if (!space) {
		space = g_array_new(FALSE, FALSE, sizeof(Mapping));
		g_hash_table_insert(spaces->by_pid, GUINT_TO_POINTER(map->header.pid), space);
	}

	guint first = split_at(space, mapping.start);
	g_array_remove_range(space, first, split_at(space, mapping.end) - first);
	g_array_insert_val(space, first, mapping);
}

void spaces_fork(Spaces *spaces, guint parent_pid, guint pid)
{
	GArray *parents = find_space(spaces, parent_pid);

	if (parents)
		g_hash_table_insert(spaces->by_pid, GUINT_TO_POINTER(pid), g_array_copy(parents));
}

void spaces_clear(Spaces *spaces, guint pid)
{
	g_hash_table_remove(spaces->by_pid, GUINT_TO_POINTER(pid));
}

bool spaces_find(const Spaces *spaces, guint pid, ProcessAddr address, guint *file,
		 FileOffset *offset)
{
	const GArray *space = find_space(spaces, pid);
	guint index = space ? first_ending_after(space, address) : 0;

	if (!space || index == space->len || mapping_at(space, index)->start.value > address.value)
		return false;

	const Mapping *mapping = mapping_at(space, index);
	*file = mapping->file;
	offset->value = mapping->offset.value + (address.value - mapping->start.value);
	return true;
}
