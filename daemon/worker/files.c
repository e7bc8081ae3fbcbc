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
	GArray *roots;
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

	statx(*root, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status);
	if (ids_add(files->root_ids, status.stx_mnt_id, status.stx_ino, &id))
		g_array_append_vals(files->roots, &(Fd){ g_steal_fd(root) }, 1);
	return g_array_index(files->roots, Fd, id);
}

Files *files_copy(const Files *files, GHashTable *mapped)
{
	Files *copy = files_create();
	GHashTableIter all;
	void *id = NULL;
	void *value = NULL;

	g_hash_table_iter_init(&all, files->by_id);
	while (g_hash_table_iter_next(&all, &id, &value)) {
		const HeldFile *held = value;
		struct stat status;
		bool is_transient = held_file_is_compiled(held) ||
				    (fstat(held->file, &status) == 0 && status.st_nlink == 0);

		if (is_transient && !g_hash_table_contains(mapped, id))
			continue;

		g_auto(Fd) root = fcntl(held->root, F_DUPFD_CLOEXEC, 0);
		HeldFile *kept = hold(copy, held->id, held->kind, held->path);
		kept->root = root >= 0 ? share_root(copy, &root) : -1;
		kept->file = fcntl(held->file, F_DUPFD_CLOEXEC, 0);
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
	if (message->fd_count > 0)
		held->root = share_root(files, &message->fds[0]);
	if (held_file_is_compiled(held)) {
		held->kind = MODULE_ANONYMOUS;
		held->file = message->fd_count > 1 ? g_steal_fd(&message->fds[1]) : -1;
		held->modified_ns = told->mapped_ns;
		held->uid = told->uid;
		return;
	}
	/* The owner may open what the daemon could not, as on NFS that distrusts root. */
	fd_clear(&held->file);
	held->file = message->fd_count > 1
			     ? g_steal_fd(&message->fds[1])
			     : mapped_file_open_named(&(MappedName){
				       held->root, told->path, told->key, told->mapped_ns, true });
	if (held->kind == MODULE_FILE)
		fstat(held->file, &status);
	held->size_bytes = status.st_size;
	held->modified_ns = timespec_ns(status.st_mtim);
	drop_deleted_mark(held, &status);
}

const HeldFile *files_find(const Files *files, guint id)
{
	return g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(id))
		       ?: g_hash_table_lookup(files->by_id, GUINT_TO_POINTER(FILE_UNKNOWN));
}
