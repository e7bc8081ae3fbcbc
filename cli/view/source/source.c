#include "cli/view/source/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "cli/view/name.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
	char *from;
	char *to;
} Mapping;

struct Sources {
	GArray *mappings;
	GHashTable *files;
};

struct SourceFile {
	char *path; /* Where it was sought. */
	char *text;
	GArray *line_starts; /* guint32 offsets into the text. */
	gint64 modified_us;
	char *failure;
};

static void mapping_deinit(gpointer data)
{
	Mapping *mapping = data;

	g_free(mapping->from);
	g_free(mapping->to);
}

static void source_file_destroy(gpointer data)
{
	SourceFile *file = data;

	g_free(file->path);
	g_free(file->text);
	g_array_unref(file->line_starts);
	g_free(file->failure);
	g_free(file);
}

Sources *sources_create(void)
{
	Sources *sources = g_new0(Sources, 1);

	sources->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
	g_array_set_clear_func(sources->mappings, mapping_deinit);
	sources->files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_destroy);
	return sources;
}

void sources_destroy(Sources *sources)
{
	if (!sources)
		return;
	g_array_unref(sources->mappings);
	g_hash_table_unref(sources->files);
	g_free(sources);
}

bool sources_add_map(Sources *sources, const char *mapping)
{
	const char *equals = strchr(mapping, '=');

	if (!equals)
		return false;
	Mapping parsed = { g_strndup(mapping, equals - mapping),
			   g_strdup(equals[1] ? equals + 1 : ".") };

	g_array_append_val(sources->mappings, parsed);
	return true;
}

/* What follows a folder in a path, or NULL if the path is not under it. */
static const char *path_under(const char *path, const char *folder)
{
	gsize length = strlen(folder);

	/* Distributions build with relative paths, which may or may not start with `./`. */
	if (strcmp(folder, ".") == 0 && path[0] != '/')
		return path;
	while (length > 0 && folder[length - 1] == '/')
		length--;
	if (strncmp(path, folder, length) != 0)
		return NULL;
	return !*folder || path[length] == '/' || path[length] == '\0' ? path + length : NULL;
}

/* The longest folder that holds the path decides. */
static char *map_path(const Sources *sources, const char *path)
{
	const char *folder = NULL;
	const char *rest = path;

	for (guint i = 0; i < sources->mappings->len; i++) {
		const Mapping *mapping = &g_array_index(sources->mappings, Mapping, i);
		const char *under = path_under(path, mapping->from);

		if (under && under >= rest) {
			folder = mapping->to;
			rest = under;
		}
	}
	return folder ? g_build_filename(folder, rest, NULL) : g_strdup(path);
}

/* Ends lines where compilers do: at LF, CR LF, or CR. */
static void split_lines(SourceFile *file, guint32 size_bytes)
{
	char *text = file->text;
	guint32 at = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

	while (at < size_bytes) {
		g_array_append_val(file->line_starts, at);
		while (at < size_bytes && text[at] != '\n' && text[at] != '\r')
			at++;
		bool pair = text[at] == '\r' && text[at + 1] == '\n';

		text[at] = '\0';
		at += pair ? 2 : 1;
	}
}

/* Returns the reason for a failure, or NULL. */
static char *read_text(SourceFile *file)
{
	struct stat status;

	/* Looks before it opens, since opening a device can have effects. */
	if (stat(file->path, &status) != 0)
		return g_strdup(g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return g_strdup("it is not a regular file");
	if ((gsize)status.st_size > SOURCE_MAX_BYTES)
		return g_strdup_printf("it is larger than %zu MiB", SOURCE_MAX_BYTES >> 20);
	g_auto(Fd) fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	g_autofree char *text = g_malloc0(status.st_size + 1);
	gssize count = fd < 0 ? -1 : 1;
	gssize size_bytes = 0;

	/* No further than its stated size: some files in /proc never end. */
	for (; count > 0 && size_bytes < status.st_size; size_bytes += count)
		count = read(fd, text + size_bytes, status.st_size - size_bytes);
	if (count < 0)
		return g_strdup(g_strerror(errno));
	file->text = g_steal_pointer(&text);
	file->modified_us = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
	split_lines(file, size_bytes);
	return NULL;
}

const SourceFile *sources_find(Sources *sources, const char *path)
{
	SourceFile *file = g_hash_table_lookup(sources->files, path);

	if (file)
		return file;
	file = g_new0(SourceFile, 1);
	file->path = map_path(sources, path);
	file->line_starts = g_array_new(FALSE, FALSE, sizeof(guint32));
	file->failure = read_text(file);
	g_hash_table_insert(sources->files, g_strdup(path), file);
	return file;
}

const char *source_file_path(const SourceFile *file)
{
	return file->path;
}

bool source_file_is_readable(const SourceFile *file)
{
	return !file->failure;
}

guint source_file_line_count(const SourceFile *file)
{
	return file->line_starts->len;
}

const char *source_file_line(const SourceFile *file, guint line)
{
	if (line == 0 || line > file->line_starts->len)
		return NULL;
	return file->text + g_array_index(file->line_starts, guint32, line - 1);
}

char *source_file_note(const SourceFile *file, const ModuleRow *module)
{
	const char *library =
		g_str_has_prefix(file->path, "/rustc/") ? strstr(file->path, "/library/") : NULL;

	if (file->failure && library)
		return g_strdup_printf("%s is in Rust's library. To see it, run rustup component "
				       "add rust-src, and add --source-map "
				       "%.*s=$(rustc --print sysroot)/lib/rustlib/src/rust",
				       name_of_file(file->path), (int)(library - file->path),
				       file->path);
	if (file->failure)
		return g_strdup_printf("Cannot read %s: %s; --source-map %s finds moved source.",
				       file->path, file->failure,
				       g_path_is_absolute(file->path) ? "OLD=NEW" : ".=FOLDER");
	if (module->modified_us && file->modified_us > module->modified_us)
		return g_strdup_printf("%s is newer than %s: it may have changed since the build, "
				       "and its lines moved.",
				       name_of_file(file->path), name_of_file(module->path));
	return NULL;
}
