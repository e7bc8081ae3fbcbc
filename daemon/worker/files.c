#include "daemon/worker/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/ids.h"
#include "daemon/target/mapped_file.h"

#define DELETED " (deleted)"

struct Files {
	GHashTable *by_id;
	Ids *root_ids; /* Most files share a root, and descriptors are limited. */
	GArray *roots; /* -1 for one that was released. */
	bool has_unmapped;
};

static void held_file_destroy(void *pointer)
{
	HeldFile *held = pointer;

	fd_clear(&held->file);
	g_free(held->path);
	g_free(held);
}

static HeldFile *hold(Files *files, guint id, ModuleKind kind, const char *path)
{
	HeldFile *held = g_new(HeldFile, 1);

	*held = (HeldFile){ id, kind, g_strdup(path), .root = -1, .file = -1 };
	g_hash_table_insert(files->by_id, GUINT_TO_POINTER(id), held);
	return held;
}

Files *files_create(void)
{
	Files *files = g_new0(Files, 1);

	files->by_id = g_hash_table_new_full(NULL, NULL, NULL, held_file_destroy);
	files->root_ids = ids_create();
	files->roots = g_array_new(FALSE, FALSE, sizeof(Fd));
	g_array_set_clear_func(files->roots, (GDestroyNotify)fd_clear);
	hold(files, FILE_UNKNOWN, MODULE_ANONYMOUS, "[unknown]");
	hold(files, FILE_ANONYMOUS, MODULE_ANONYMOUS, "[anonymous]");
	hold(files, FILE_VDSO, MODULE_VDSO, "[vdso]");
	hold(files, FILE_KERNEL, MODULE_KERNEL, "[kernel]");
	return files;
}

void files_destroy(Files *files)
{
	g_hash_table_unref(files->by_id);
	ids_destroy(files->root_ids);
	g_array_unref(files->roots);
	g_free(files);
}

static Fd share_root(Files *files, Fd *root)
{
	struct statx status = { 0 };
	guint id = 0;

	statx(*root, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status);
	if (ids_add(files->root_ids, status.stx_mnt_id, status.stx_ino, &id))
		g_array_append_vals(files->roots, &(Fd){ -1 }, 1);

	Fd *shared = &g_array_index(files->roots, Fd, id);
	if (*shared < 0)
		*shared = g_steal_fd(root);
	return *shared;
}

/* A child goes on running the code that its parent compiled. */
static bool is_needless(const HeldFile *held, GHashTable *mapped)
{
	return held->hold != HOLD_MAPPED &&
	       !(held_file_is_compiled(held) &&
		 g_hash_table_contains(mapped, GUINT_TO_POINTER(held->id)));
}

Files *files_copy(const Files *files, const Spaces *spaces)
{
	g_autoptr(GHashTable) mapped = spaces_list_files(spaces);
	Files *copy = files_create();
	GHashTableIter all;
	void *value = NULL;

	copy->has_unmapped = files->has_unmapped;
	g_hash_table_iter_init(&all, files->by_id);
	while (g_hash_table_iter_next(&all, NULL, &value)) {
		const HeldFile *held = value;

		if (is_needless(held, mapped))
			continue;

		g_auto(Fd) root = fcntl(held->root, F_DUPFD_CLOEXEC, 0);
		HeldFile *kept = hold(copy, held->id, held->kind, held->path);
		kept->root = root >= 0 ? share_root(copy, &root) : -1;
		kept->file = fcntl(held->file, F_DUPFD_CLOEXEC, 0);
		kept->hold = held->hold;
		kept->uid = held->uid;
		kept->size_bytes = held->size_bytes;
		kept->modified_ns = held->modified_ns;
	}
	return copy;
}

/* The kernel marks the path of a deleted file, but a file may also have such a name. */
static void drop_deleted_mark(HeldFile *held, const struct stat *status)
{
	if (status->st_nlink == 0 && g_str_has_suffix(held->path, DELETED))
		held->path[strlen(held->path) - strlen(DELETED)] = '\0';
}

void files_add(Files *files, Message *message)
{
	const FileMessage *told = message->data;
	struct stat status = { 0 };

	if (message->size_bytes < sizeof(*told))
		return;

	HeldFile *held = g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(told->id));
	if (!held)
		held = hold(files, told->id, MODULE_FILE, told->path);
	held->hold = HOLD_MAPPED;
	if (message->fd_count > 0)
		held->root = share_root(files, &message->fds[0]);
	if (held_file_is_compiled(held)) {
		held->kind = MODULE_ANONYMOUS;
		held->file = message->fd_count > 1 ? g_steal_fd(&message->fds[1]) : -1;
		held->modified_ns = told->mapped_ns;
		held->uid = told->uid;
		return;
	}
	/* The owner may find what the daemon could not, as on NFS that distrusts root. */
	fd_clear(&held->file);
	held->file = message->fd_count > 1
			     ? g_steal_fd(&message->fds[1])
			     : mapped_file_find_named(&(MappedName){
				       held->root, told->path, told->key, told->mapped_ns,
				       .any_device = true, .may_wait = true });
	if (held->kind == MODULE_FILE)
		mapped_file_stat(held->file, &status);
	held->size_bytes = status.st_size;
	held->modified_ns = timespec_ns(status.st_mtim);
	drop_deleted_mark(held, &status);
}

void files_note_unmapped(Files *files, guint id)
{
	HeldFile *held = g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(id));

	if (held && held->hold == HOLD_MAPPED) {
		held->hold = HOLD_UNMAPPED;
		files->has_unmapped = true;
	}
}

bool files_have_unmapped(const Files *files)
{
	return files->has_unmapped;
}

static gboolean has_root(G_GNUC_UNUSED void *id, void *held, void *root)
{
	return ((const HeldFile *)held)->root == *(const Fd *)root;
}

static void release_roots(Files *files)
{
	for (guint i = 0; i < files->roots->len; i++) {
		Fd *root = &g_array_index(files->roots, Fd, i);

		if (*root >= 0 && !g_hash_table_find(files->by_id, has_root, root))
			fd_clear(root);
	}
}

GArray *files_release(Files *files, const Spaces *spaces,
		      bool (*is_wanted)(guint id, void *context), void *context)
{
	g_autoptr(GHashTable) mapped = spaces_list_files(spaces);
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(guint));
	GHashTableIter all;
	void *value = NULL;

	files->has_unmapped = false;
	g_hash_table_iter_init(&all, files->by_id);
	while (g_hash_table_iter_next(&all, NULL, &value)) {
		HeldFile *held = value;

		if (held->hold == HOLD_UNMAPPED && is_needless(held, mapped) &&
		    !is_wanted(held->id, context)) {
			held->hold = HOLD_RELEASED;
			held->root = -1;
			fd_clear(&held->file);
			g_array_append_val(ids, held->id);
		}
		files->has_unmapped |= held->hold == HOLD_UNMAPPED;
	}
	release_roots(files);
	return ids;
}

const HeldFile *files_find(const Files *files, guint id)
{
	return g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(id))
		       ?: g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(FILE_UNKNOWN));
}
