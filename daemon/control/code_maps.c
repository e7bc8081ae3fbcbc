#include "daemon/control/code_maps.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "daemon/target/spaces.h"

struct CodeMaps {
	Program *program;
	UnwindTables *shared;
	uid_t owner;
	Spaces *spaces;
	GPtrArray *tables;     /* By file id, from FILE_VDSO on. */
	GHashTable *published; /* Pids, as is `stale`. */
	GHashTable *stale;
	guint64 as_of_ns;
};

void code_maps_add_file(CodeMaps *maps, const char *identity)
{
	g_ptr_array_add(maps->tables, unwind_tables_acquire(maps->shared, maps->owner, identity));
}

CodeMaps *code_maps_create(const Way *way, uid_t owner)
{
	CodeMaps *maps = g_new0(CodeMaps, 1);

	maps->program = way->program;
	maps->shared = way->unwind_tables;
	maps->owner = owner;
	maps->spaces = spaces_create();
	maps->tables = g_ptr_array_new_with_free_func((GDestroyNotify)shared_table_release);
	maps->published = g_hash_table_new(NULL, NULL);
	maps->stale = g_hash_table_new(NULL, NULL);
	code_maps_add_file(maps, "vdso");
	return maps;
}

static void withdraw(void *pid, G_GNUC_UNUSED void *value, void *context)
{
	program_set_code_space(((CodeMaps *)context)->program, GPOINTER_TO_UINT(pid), NULL);
}

void code_maps_destroy(CodeMaps *maps)
{
	g_hash_table_foreach(maps->published, withdraw, maps);
	g_hash_table_unref(maps->stale);
	g_hash_table_unref(maps->published);
	g_ptr_array_unref(maps->tables);
	spaces_destroy(maps->spaces);
	g_free(maps);
}

void code_maps_take(CodeMaps *maps, const Record *record)
{
	void *pid = GUINT_TO_POINTER(record->pid);

	spaces_take(maps->spaces, record);
	if (record->kind == RECORD_SAMPLE) {
		maps->as_of_ns = record->time_ns;
		if (((const SampleRecord *)record)->stack_end == STACK_NEEDS_TABLE)
			g_hash_table_add(maps->stale, pid);
	} else if (record->kind == RECORD_MAP) {
		maps->as_of_ns = MAX(maps->as_of_ns, record->time_ns);
		if (g_hash_table_contains(maps->published, pid))
			g_hash_table_add(maps->stale, pid);
	} else {
		g_hash_table_remove(maps->stale, pid);
		if (g_hash_table_remove(maps->published, pid))
			withdraw(pid, NULL, maps);
	}
}

static SharedTable *find_table(const CodeMaps *maps, guint file)
{
	return file - FILE_VDSO < maps->tables->len ? maps->tables->pdata[file - FILE_VDSO] : NULL;
}

void code_maps_take_table(CodeMaps *maps, const Message *message)
{
	struct stat status;

	/* Only a file in memory has seals, and reading any other could block. */
	if (message->size_bytes != sizeof(guint32) || message->fd_count != 1 ||
	    fcntl(message->fds[0], F_GET_SEALS) < 0 || fstat(message->fds[0], &status) != 0 ||
	    (gsize)status.st_size > UNWIND_MAX_ROWS * sizeof(UnwindRow))
		return;

	SharedTable *table = find_table(maps, *(const guint32 *)message->data);
	g_autofree UnwindRow *rows = g_malloc(status.st_size);
	if (table && pread(message->fds[0], rows, status.st_size, 0) == status.st_size)
		shared_table_fill(table, (UnwindTable){ rows, status.st_size / sizeof(UnwindRow) });
}

/* Returns the new count. A compiler at run time makes many anonymous mappings, side by side. */
static guint add_range(const CodeMaps *maps, CodeRange *ranges, guint count, const Mapping *mapping)
{
	const SharedTable *table = find_table(maps, mapping->file);
	CodeRange range = { mapping->start.value, mapping->end.value - mapping->start.value,
			    mapping->offset.value, TABLE_OF_FRAME_POINTERS };
	CodeRange *last = count > 0 ? &ranges[count - 1] : NULL;

	if (table && (shared_table_slot(table) < 0 || mapping->offset.value > G_MAXUINT32))
		return count;
	if (table) {
		range.table = shared_table_slot(table);
	} else if (last && last->table == TABLE_OF_FRAME_POINTERS &&
		   last->process_addr + last->size_bytes == range.process_addr) {
		last->size_bytes += range.size_bytes;
		return count;
	}
	if (count < MAX_CODE_RANGES)
		ranges[count++] = range;
	return count;
}

static gboolean publish(void *pid, G_GNUC_UNUSED void *value, void *context)
{
	CodeMaps *maps = context;
	const GArray *mappings = spaces_get(maps->spaces, GPOINTER_TO_UINT(pid));
	CodeSpace space = { .as_of_ns = maps->as_of_ns };
	guint count = 0;

	for (guint i = 0; i < mappings->len; i++)
		count = add_range(maps, space.ranges, count, &g_array_index(mappings, Mapping, i));
	while (count < MAX_CODE_RANGES)
		space.ranges[count++].process_addr = G_MAXUINT64;
	program_set_code_space(maps->program, GPOINTER_TO_UINT(pid), &space);
	g_hash_table_add(maps->published, pid);
	return TRUE;
}

void code_maps_flush(CodeMaps *maps)
{
	g_hash_table_foreach_remove(maps->stale, publish, maps);
}
