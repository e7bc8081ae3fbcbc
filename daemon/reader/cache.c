#include "daemon/reader/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/compare.h"
#include "base/fd.h"
#include "store/folder.h"
#include "store/function_codec.h"

#define KEY_LENGTH 64
#define LIMIT_BYTES (256 << 20)
#define ALIGNED(size) (((size) + 7) & ~(gsize)7)

typedef struct {
	ElfVaddr entry;
	guint32 range_count;
	guint32 encoded_bytes;
} Head;

GBytes *cache_entry_pack(const Function *function)
{
	g_autoptr(GBytes) encoded = function_encode(function);
	Head head = { function->entry, function->ranges->len, g_bytes_get_size(encoded) };
	GByteArray *bytes = g_byte_array_new();
	static const guint8 padding[8];

	g_byte_array_append(bytes, (const guint8 *)&head, sizeof(head));
	g_byte_array_append(bytes, (const guint8 *)function->ranges->data,
			    head.range_count * sizeof(ElfRange));
	g_byte_array_append(bytes, g_bytes_get_data(encoded, NULL), head.encoded_bytes);
	g_byte_array_append(bytes, padding, ALIGNED(bytes->len) - bytes->len);
	return g_byte_array_free_to_bytes(bytes);
}

bool cache_entry_unpack(CacheEntry *entry, const void *bytes, gsize size_bytes)
{
	Head head;

	if (size_bytes < sizeof(head))
		return false;
	memcpy(&head, bytes, sizeof(head));

	gsize index_bytes = sizeof(head) + head.range_count * sizeof(ElfRange);
	if (ALIGNED(index_bytes + head.encoded_bytes) > size_bytes)
		return false;
	*entry = (CacheEntry){
		.entry = head.entry,
		.ranges = (const void *)((const guint8 *)bytes + sizeof(head)),
		.range_count = head.range_count,
		.encoded = (const guint8 *)bytes + index_bytes,
		.encoded_bytes = head.encoded_bytes,
		.size_bytes = ALIGNED(index_bytes + head.encoded_bytes),
	};
	return true;
}

Function *cache_entry_decode(const CacheEntry *entry)
{
	g_autoptr(GBytes) encoded = g_bytes_new_static(entry->encoded, entry->encoded_bytes);

	return function_decode(encoded, NULL);
}

char *cache_key(const char *image_identity)
{
	struct stat perfd = { 0 };

	/* Another build of perfd may find other loops. */
	stat("/proc/self/exe", &perfd);

	g_autofree char *identity =
		g_strdup_printf("%s %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT, image_identity,
				(gint64)perfd.st_size, timespec_ns(perfd.st_mtim));
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
}

static bool is_key(const char *name)
{
	return strlen(name) == KEY_LENGTH && strspn(name, "0123456789abcdef") == KEY_LENGTH;
}

static char *path_of(const char *key)
{
	g_autofree char *folder = folder_cache();

	return g_build_filename(folder, key, NULL);
}

GBytes *cache_load(const char *key)
{
	g_autofree char *path = path_of(key);
	g_auto(Fd) file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	bool ours = fstat(file, &status) == 0 && status.st_uid == geteuid();
	g_autoptr(GMappedFile) mapped = ours ? g_mapped_file_new_from_fd(file, FALSE, NULL) : NULL;

	return mapped ? g_mapped_file_get_bytes(mapped) : g_bytes_new(NULL, 0);
}

void cache_append(const char *key, const GByteArray *entries)
{
	g_autofree char *folder = folder_cache();
	g_autofree char *path = path_of(key);

	if (entries->len == 0 || !is_key(key) || !folder_make_private(folder, NULL))
		return;

	g_auto(Fd) file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	/* After half an entry, no later one could be found. */
	if (file >= 0 && write(file, entries->data, entries->len) != (ssize_t)entries->len)
		unlink(path);
}

typedef struct {
	char key[KEY_LENGTH + 1];
	guint64 written_ns;
	guint64 size_bytes;
} CacheFile;

static int newest_first(const void *left, const void *right)
{
	guint64 a = ((const CacheFile *)left)->written_ns;
	guint64 b = ((const CacheFile *)right)->written_ns;

	return COMPARE(b, a);
}

void cache_trim(void)
{
	g_autofree char *folder = folder_cache();
	g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
	g_auto(Fd) inside = open(folder, O_PATH | O_CLOEXEC);
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(CacheFile));
	guint64 kept_bytes = 0;
	struct stat status;

	for (const char *name; names && (name = g_dir_read_name(names));) {
		if (!is_key(name) || fstatat(inside, name, &status, 0) != 0)
			continue;
		/* A small file counts for more, which also limits their number. */
		CacheFile file = { .written_ns = timespec_ns(status.st_mtim),
				   .size_bytes = MAX(status.st_size, 64 << 10) };
		g_strlcpy(file.key, name, sizeof(file.key));
		g_array_append_val(files, file);
	}
	g_array_sort(files, newest_first);
	for (guint i = 0; i < files->len; i++) {
		kept_bytes += g_array_index(files, CacheFile, i).size_bytes;
		if (kept_bytes > LIMIT_BYTES)
			unlinkat(inside, g_array_index(files, CacheFile, i).key, 0);
	}
}
