#include "symbolize/debug_files.h"

#include <zlib.h>

#include "symbolize/compression.h"

#define DEBUG_FOLDER "/usr/lib/debug"

static bool has_dwarf(const ElfFile *file)
{
	return file && elf_file_find_section(file, ".debug_info");
}

ElfFile *debug_files_dwarf(const DebugFiles *files)
{
	if (has_dwarf(files->file))
		return files->file;
	return has_dwarf(files->separate) ? files->separate : NULL;
}

static char *build_id_path(const char *build_id)
{
	return g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

/* Build ids decide where both files have one, since a checksum reads the whole file. */
static bool belongs_to(const ElfFile *candidate, const ElfFile *file, const guint32 *crc)
{
	Bytes contents = elf_file_contents(candidate);

	if (elf_file_build_id(file) && elf_file_build_id(candidate))
		return g_str_equal(elf_file_build_id(file), elf_file_build_id(candidate));
	return crc && crc32_z(0, contents.data, contents.size_bytes) == *crc;
}

static void try_separate(DebugFiles *files, const char *path, const guint32 *crc)
{
	if (has_dwarf(files->separate))
		return;

	g_autoptr(ElfFile) candidate = elf_file_open(files->root_fd, path);
	if (!candidate || g_str_equal(elf_file_identity(candidate), elf_file_identity(files->file)))
		return;
	if (!belongs_to(candidate, files->file, crc)) {
		if (!files->mismatched_path)
			files->mismatched_path = g_strdup(path);
		return;
	}
	g_clear_pointer(&files->separate, elf_file_destroy);
	g_free(files->separate_path);
	files->separate = g_steal_pointer(&candidate);
	files->separate_path = g_strdup(path);
}

static void follow_debuglink(DebugFiles *files)
{
	Bytes link = elf_file_read_named(files->file, ".gnu_debuglink");
	const char *name = bytes_string(link, 0);

	if (!name)
		return;

	Cursor after_name = cursor_at(link, (strlen(name) + 4) / 4 * 4);
	guint32 crc = cursor_uint(&after_name, 4);
	g_autofree char *folder = g_path_get_dirname(files->path);
	char *paths[] = {
		g_build_filename(folder, name, NULL),
		g_build_filename(folder, ".debug", name, NULL),
		g_build_filename(DEBUG_FOLDER, folder, name, NULL),
	};
	for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
		try_separate(files, paths[i], &crc);
		g_free(paths[i]);
	}
}

/* Reads GNU's link to a shared file, or DWARF 5's. */
static const char *read_shared_link(ElfFile *file, char **id)
{
	Cursor gnu = cursor_at(elf_file_read_named(file, ".gnu_debugaltlink"), 0);
	Cursor standard = cursor_at(elf_file_read_named(file, ".debug_sup"), 3);
	const char *path = cursor_string(&gnu);

	if (path) {
		*id = build_id_format(cursor_take(&gnu, cursor_left(&gnu)));
		return path;
	}
	path = cursor_string(&standard);
	*id = build_id_format(cursor_take(&standard, cursor_uleb(&standard)));
	return path;
}

static bool is_shared_file(const DebugFiles *files, ElfFile *candidate)
{
	g_autofree char *own_id = NULL;

	read_shared_link(candidate, &own_id);
	return g_strcmp0(own_id ? own_id : elf_file_build_id(candidate), files->shared_build_id) ==
	       0;
}

static void try_shared(DebugFiles *files, const char *path)
{
	g_autoptr(ElfFile) candidate = files->shared ? NULL : elf_file_open(files->root_fd, path);

	if (candidate && is_shared_file(files, candidate))
		files->shared = g_steal_pointer(&candidate);
}

static void find_shared(DebugFiles *files)
{
	ElfFile *dwarf = debug_files_dwarf(files);

	if (!dwarf)
		return;
	files->shared_path = g_strdup(read_shared_link(dwarf, &files->shared_build_id));
	if (!files->shared_path || !files->shared_build_id)
		return;

	g_autofree char *folder =
		g_path_get_dirname(files->separate_path ? files->separate_path : files->path);
	g_autofree char *beside = g_build_filename(folder, files->shared_path, NULL);
	g_autofree char *by_id = build_id_path(files->shared_build_id);
	try_shared(files, g_path_is_absolute(files->shared_path) ? files->shared_path : beside);
	try_shared(files, by_id);
}

static ElfFile *unpack_mini(ElfFile *file)
{
	Bytes packed = elf_file_read_named(file, ".gnu_debugdata");
	g_autoptr(GBytes) bytes = packed.data ? compression_unpack_xz(packed) : NULL;

	return bytes ? elf_file_create_from_bytes(bytes, NULL) : NULL;
}

void debug_files_init(DebugFiles *files, ElfFile *file, const char *path, int root_fd)
{
	g_autofree char *package_path = g_strconcat(path, ".dwp", NULL);

	*files = (DebugFiles){ .file = file, .path = path, .root_fd = root_fd };
	if (!has_dwarf(file)) {
		if (elf_file_build_id(file)) {
			g_autofree char *by_id = build_id_path(elf_file_build_id(file));

			try_separate(files, by_id, NULL);
		}
		follow_debuglink(files);
	}
	find_shared(files);
	files->package = elf_file_open(root_fd, package_path);
	if (!files->separate)
		files->mini = unpack_mini(file);
}

void debug_files_deinit(DebugFiles *files)
{
	g_clear_pointer(&files->separate, elf_file_destroy);
	g_clear_pointer(&files->shared, elf_file_destroy);
	g_clear_pointer(&files->package, elf_file_destroy);
	g_clear_pointer(&files->mini, elf_file_destroy);
	g_free(files->separate_path);
	g_free(files->mismatched_path);
	g_free(files->shared_path);
	g_free(files->shared_build_id);
}

const char *debug_files_wanted(const DebugFiles *files)
{
	if (!debug_files_dwarf(files))
		return elf_file_build_id(files->file);
	return files->shared ? NULL : files->shared_build_id;
}

bool debug_files_adopt(DebugFiles *files, ElfFile *found)
{
	g_autoptr(ElfFile) candidate = found;

	if (debug_files_dwarf(files)) {
		if (files->shared || !is_shared_file(files, candidate))
			return false;
		files->shared = g_steal_pointer(&candidate);
		return true;
	}
	if (!has_dwarf(candidate) || !belongs_to(candidate, files->file, NULL))
		return false;
	g_clear_pointer(&files->separate, elf_file_destroy);
	files->separate = g_steal_pointer(&candidate);
	find_shared(files);
	return true;
}

char *debug_files_identity(const DebugFiles *files)
{
	const ElfFile *others[] = { files->separate, files->shared, files->package };
	GString *identity = g_string_new(elf_file_identity(files->file));

	for (gsize i = 0; i < G_N_ELEMENTS(others); i++)
		g_string_append_printf(identity, "|%s",
				       others[i] ? elf_file_identity(others[i]) : "");
	return g_string_free(identity, FALSE);
}

void debug_files_use_spill(DebugFiles *files, Spill *spill)
{
	ElfFile *all[] = { files->file, files->separate, files->shared, files->package };

	for (gsize i = 0; i < G_N_ELEMENTS(all); i++)
		if (all[i])
			elf_file_use_spill(all[i], spill);
}
