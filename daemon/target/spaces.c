#include "daemon/target/spaces.h"

#include "base/search.h"

struct Spaces {
	GHashTable *by_pid;
	GArray *empty;
};

Spaces *spaces_create(void)
{
	Spaces *spaces = g_new0(Spaces, 1);

	spaces->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	spaces->empty = g_array_new(FALSE, FALSE, sizeof(Mapping));
	return spaces;
}

static void copy_space(void *pid, void *space, void *copy)
{
	g_hash_table_insert(((Spaces *)copy)->by_pid, pid, g_array_ref(space));
}

Spaces *spaces_copy(const Spaces *spaces)
{
	Spaces *copy = spaces_create();

	g_hash_table_foreach(spaces->by_pid, copy_space, copy);
	return copy;
}

void spaces_destroy(Spaces *spaces)
{
	g_hash_table_unref(spaces->by_pid);
	g_array_unref(spaces->empty);
	g_free(spaces);
}

GArray *spaces_get(const Spaces *spaces, guint pid)
{
	return g_hash_table_lookup(spaces->by_pid, GUINT_TO_POINTER(pid)) ?: spaces->empty;
}

static Mapping *mapping_at(const GArray *space, guint index)
{
	return &g_array_index(space, Mapping, index);
}

static guint first_ending_after(const GArray *space, ProcessAddr address)
{
	return SEARCH_COUNT_WHILE(i, space->len, mapping_at(space, i)->end.value <= address.value);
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

static GArray *with_mapping(GArray *before, const MapRecord *map)
{
	Mapping mapping = { .start = { map->process_addr },
			    .end = { map->process_addr + map->size_bytes },
			    .offset = { map->file_offset },
			    .file = map->file,
			    .compiled = map->compiled };
	GArray *space = g_array_copy(before);
	guint first = split_at(space, mapping.start);
	guint end = split_at(space, mapping.end);

	for (guint i = first; i < end; i++) {
		const Mapping *old = mapping_at(space, i);
		bool same_code = old->file == mapping.file &&
				 (old->file == FILE_ANONYMOUS ||
				  old->offset.value == mapping_offset(&mapping, old->start).value);

		mapping.replaced_ns = MAX(mapping.replaced_ns,
					  same_code ? old->replaced_ns : map->header.time_ns);
	}
	g_array_remove_range(space, first, end - first);
	g_array_insert_val(space, first, mapping);
	return space;
}

void spaces_take(Spaces *spaces, const Record *record)
{
	const MapRecord *map = (const MapRecord *)record;
	const LifeRecord *fork = (const LifeRecord *)record;
	void *pid = GUINT_TO_POINTER(record->pid);

	if (record->kind == RECORD_MAP && map->process_addr + map->size_bytes > map->process_addr)
		g_hash_table_insert(spaces->by_pid, pid,
				    with_mapping(spaces_get(spaces, record->pid), map));
	else if (record->kind == RECORD_FORK)
		g_hash_table_insert(spaces->by_pid, pid,
				    g_array_ref(spaces_get(spaces, fork->parent_pid)));
	else if (record->kind == RECORD_EXEC || record->kind == RECORD_EXIT)
		g_hash_table_remove(spaces->by_pid, pid);
}

const Mapping *space_find(const GArray *space, ProcessAddr address)
{
	guint index = first_ending_after(space, address);

	return index < space->len && mapping_at(space, index)->start.value <= address.value
		       ? mapping_at(space, index)
		       : NULL;
}

static void add_files(G_GNUC_UNUSED void *pid, void *space, void *files)
{
	for (guint i = 0; i < ((const GArray *)space)->len; i++)
		g_hash_table_add(files, GUINT_TO_POINTER(mapping_at(space, i)->compiled
								 ?: mapping_at(space, i)->file));
}

GHashTable *spaces_list_files(const Spaces *spaces)
{
	GHashTable *files = g_hash_table_new(NULL, NULL);

	g_hash_table_foreach(spaces->by_pid, add_files, files);
	return files;
}
