#include "daemon/events/unwind_tables.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#define OWNER_LIMIT_BYTES (256 << 20)
#define UNUSED_LIMIT_BYTES (32 << 20)
/* A small table counts for this much, which also limits how many slots an owner can take. */
#define LEAST_CHARGE_BYTES (256 << 10)

struct SharedTable {
	UnwindTables *tables;
	char *key;
	uid_t owner;
	guint users;
	gint64 released_us;
	gint slot;
	UnwindTable rows; /* The kernel's copy, mapped. */
};

struct UnwindTables {
	Program *program;
	GHashTable *by_key;
	SharedTable *by_slot[MAX_UNWIND_TABLES];
};

static void unmap(UnwindTable rows)
{
	if (rows.rows)
		munmap((void *)rows.rows, rows.count * sizeof(UnwindRow));
}

static void shared_table_destroy(void *pointer)
{
	SharedTable *table = pointer;

	unmap(table->rows);
	g_free(table->key);
	g_free(table);
}

UnwindTables *unwind_tables_create(Program *program)
{
	UnwindTables *tables = g_new0(UnwindTables, 1);

	tables->program = program;
	tables->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, shared_table_destroy);
	return tables;
}

void unwind_tables_destroy(UnwindTables *tables)
{
	g_hash_table_unref(tables->by_key);
	g_free(tables);
}

SharedTable *unwind_tables_acquire(UnwindTables *tables, uid_t owner, const char *identity)
{
	g_autofree char *key = g_strdup_printf("%u %s", owner, identity);
	SharedTable *table = g_hash_table_lookup(tables->by_key, key);

	if (!table) {
		table = g_new(SharedTable, 1);
		*table = (SharedTable){ tables, g_steal_pointer(&key), owner, .slot = -1 };
		g_hash_table_insert(tables->by_key, table->key, table);
	}
	table->users++;
	return table;
}

void shared_table_release(SharedTable *table)
{
	table->released_us = g_get_monotonic_time();
	if (--table->users == 0 && table->slot < 0)
		g_hash_table_remove(table->tables->by_key, table->key);
}

static gsize charge_bytes(gsize row_count)
{
	return MAX(row_count * sizeof(UnwindRow), LEAST_CHARGE_BYTES);
}

/* Each change of a slot waits for an RCU grace period, so it is done here, where one is waited for
 * anyway, and never as a session ends. */
static void evict_one_unused(UnwindTables *tables)
{
	SharedTable *oldest = NULL;
	gsize unused_bytes = 0;

	for (guint slot = 0; slot < MAX_UNWIND_TABLES; slot++) {
		SharedTable *table = tables->by_slot[slot];

		if (!table || table->users > 0)
			continue;
		unused_bytes += charge_bytes(table->rows.count);
		if (!oldest || table->released_us < oldest->released_us)
			oldest = table;
	}
	if (!oldest || unused_bytes <= UNUSED_LIMIT_BYTES)
		return;
	program_set_unwind_table(tables->program, oldest->slot, -1);
	tables->by_slot[oldest->slot] = NULL;
	g_hash_table_remove(tables->by_key, oldest->key);
}

/* -1 if there is no room for the table at this size. */
static gint find_room(const SharedTable *table, gsize row_count)
{
	gsize owners_bytes = charge_bytes(row_count);
	gint slot = table->slot;

	for (gint i = 0; i < MAX_UNWIND_TABLES; i++) {
		const SharedTable *other = table->tables->by_slot[i];

		if (!other && slot < 0)
			slot = i;
		if (other && other != table && other->owner == table->owner)
			owners_bytes += charge_bytes(other->rows.count);
	}
	return row_count <= UNWIND_MAX_ROWS && owners_bytes <= OWNER_LIMIT_BYTES ? slot : -1;
}

static void load(SharedTable *table, guint slot, const GArray *rows)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP | BPF_F_MMAPABLE);
	g_auto(Fd) map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "unwind_rows", sizeof(guint32),
					sizeof(UnwindRow), rows->len, &options);
	gsize size_bytes = rows->len * sizeof(UnwindRow);
	void *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (memory == MAP_FAILED)
		return;

	UnwindTable other = { memcpy(memory, rows->data, size_bytes), rows->len };
	if (program_set_unwind_table(table->tables->program, slot, map)) {
		UnwindTable fresh = other;

		other = table->rows;
		table->rows = fresh;
		table->slot = (gint)slot;
		table->tables->by_slot[slot] = table;
	}
	unmap(other);
}

void shared_table_fill(SharedTable *table, UnwindTable more)
{
	g_autoptr(GArray) rows =
		unwind_table_is_sound(more) ? unwind_table_merge(table->rows, more) : NULL;

	if (!rows || rows->len == 0 ||
	    (rows->len == table->rows.count &&
	     memcmp(rows->data, table->rows.rows, rows->len * sizeof(UnwindRow)) == 0))
		return;
	evict_one_unused(table->tables);

	gint slot = find_room(table, rows->len);
	if (slot >= 0)
		load(table, slot, rows);
}

gint shared_table_slot(const SharedTable *table)
{
	return table->slot;
}
