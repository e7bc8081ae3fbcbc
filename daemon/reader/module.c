#include "daemon/reader/module.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/compare.h"
#include "base/error.h"
#include "base/unwind_table.h"
#include "daemon/reader/cache.h"
#include "daemon/reader/describe.h"
#include "daemon/reader/jit.h"
#include "daemon/reader/messages.h"
#include "daemon/reader/unwinding.h"
#include "daemon/target/mapped_file.h"
#include "symbolize/kallsyms.h"

/* A range of a function that has been told of, or that the cache has. */
typedef struct {
	ElfRange range;
	ElfVaddr entry;
	const guint8 *cached; /* Its CacheEntry, until it is told of. */
	gsize cached_bytes;
} Known;

struct ReadModule {
	GError *failure;
	GError *fetch_failure;
	Kallsyms *kernel;
	Jit *jit;
	Image *image;
	Describer *describer;
	Fd root;
	guint64 modified_ns; /* Of the file as the image was made from it. */
	bool has_answered;

	char *cache_key;
	GBytes *cached;
	GTree *known;
};

static int compare_starts(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
	guint64 a = ((const Known *)left)->range.start.value;
	guint64 b = ((const Known *)right)->range.start.value;

	return COMPARE(a, b);
}

static void remember(ReadModule *module, const CacheEntry *entry, const guint8 *cached)
{
	for (guint i = 0; i < entry->range_count; i++) {
		Known known = { entry->ranges[i], entry->entry, cached, entry->size_bytes };

		g_tree_replace(module->known, g_memdup2(&known, sizeof(known)), NULL);
	}
}

static const Known *find_known(const ReadModule *module, ElfVaddr address)
{
	GTreeNode *after = g_tree_upper_bound(module->known, &(Known){ .range.start = address });
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(module->known);
	const Known *known = node ? g_tree_node_key(node) : NULL;

	return known && elf_range_contains(known->range, address) ? known : NULL;
}

static void load_cache(ReadModule *module)
{
	gsize size_bytes = 0;
	CacheEntry entry;

	module->cache_key = cache_key(image_identity(module->image));
	module->cached = cache_load(module->cache_key);

	const guint8 *at = g_bytes_get_data(module->cached, &size_bytes);
	for (; cache_entry_unpack(&entry, at, size_bytes); at += entry.size_bytes) {
		remember(module, &entry, at);
		size_bytes -= entry.size_bytes;
	}
}

/* Every process on a kernel has the same one, so ours will do. */
static Fd copy_vdso(void)
{
	const ElfW(Ehdr) *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
	g_auto(Fd) copy = memfd_create("vdso", MFD_CLOEXEC);
	gsize size_bytes =
		header ? header->e_shoff + (gsize)header->e_shnum * header->e_shentsize : 0;

	return write(copy, header, size_bytes) > 0 ? g_steal_fd(&copy) : -1;
}

static Image *open_image(const ReadModule *module, const ModuleSource *source, GError **error)
{
	g_auto(Fd) file =
		source->kind == MODULE_VDSO ? copy_vdso() : mapped_file_open(source->file);

	if (file >= 0)
		return image_create(
			&(ImageSource){ file, source->path, module->root, source->spill }, error);
	error_set_errno(error, "cannot open %s", source->path);
	return NULL;
}

ReadModule *read_module_create(const ModuleSource *source)
{
	ReadModule *module = g_new0(ReadModule, 1);

	module->known = g_tree_new_full(compare_starts, NULL, g_free, NULL);
	module->root = fcntl(source->root, F_DUPFD_CLOEXEC, 0);
	module->modified_ns = source->modified_ns;
	if (source->kind == MODULE_KERNEL)
		module->kernel = kallsyms_create(source->file, &module->failure);
	else if (source->kind == MODULE_ANONYMOUS)
		module->jit = jit_create();
	else
		module->image = open_image(module, source, &module->failure);
	if (module->image) {
		g_autofree char *name = g_path_get_basename(source->path);

		module->describer = describer_create(module->image, name);
		if (source->kind == MODULE_FILE && source->fetcher)
			fetcher_complete(source->fetcher, module->image, &module->fetch_failure);
		if (source->kind == MODULE_FILE)
			load_cache(module);
	}
	return module;
}

void read_module_destroy(ReadModule *module)
{
	g_tree_unref(module->known);
	g_clear_pointer(&module->cached, g_bytes_unref);
	g_free(module->cache_key);
	g_clear_pointer(&module->describer, describer_destroy);
	g_clear_pointer(&module->image, image_destroy);
	g_clear_pointer(&module->kernel, kallsyms_destroy);
	g_clear_pointer(&module->jit, jit_destroy);
	g_clear_error(&module->fetch_failure);
	g_clear_error(&module->failure);
	fd_clear(&module->root);
	g_free(module);
}

/* Holding a file open does not stop someone from writing over it. One that was only touched still
 * has the build id that we read before. */
static void check_unchanged(ReadModule *module, const ModuleSource *source)
{
	struct stat now;

	if (source->kind != MODULE_FILE || fstat(source->file, &now) != 0)
		return;

	bool same_size = (guint64)now.st_size == source->size_bytes;
	if (same_size && timespec_ns(now.st_mtim) == module->modified_ns)
		return;

	g_autoptr(Image) again = same_size && module->has_answered && !module->failure
					 ? open_image(module, source, NULL)
					 : NULL;
	if (again && image_build_id(again) &&
	    g_strcmp0(image_build_id(again), image_build_id(module->image)) == 0) {
		module->modified_ns = timespec_ns(now.st_mtim);
		return;
	}
	g_clear_error(&module->failure);
	error_set(&module->failure,
		  "it was overwritten during the session, so its code is unknown");
}

static Function *describe_kernel(Kallsyms *kernel, ElfVaddr address)
{
	const ImageFunction *symbol = kallsyms_find_function(kernel, address);

	if (!symbol)
		return NULL;

	Function *function = function_create();
	function->name = g_strdup(symbol->name);
	function->entry = symbol->entry;
	g_array_append_vals(function->ranges, symbol->ranges, symbol->range_count);
	return function;
}

/* The CacheEntry of a function that has not been told of, or NULL if there is no code there. */
static GBytes *find_entry(ReadModule *module, const Known *known, ElfVaddr address,
			  bool *from_cache)
{
	g_autoptr(Function) function = NULL;
	CacheEntry entry;

	if (known && cache_entry_unpack(&entry, known->cached, known->cached_bytes))
		function = cache_entry_decode(&entry);
	*from_cache = function && function_contains(function, address);
	if (*from_cache)
		return g_bytes_new_static(known->cached, known->cached_bytes);

	g_autoptr(Function) fresh = module->kernel ? describe_kernel(module->kernel, address)
						   : describer_describe(module->describer, address);
	return fresh ? cache_entry_pack(fresh) : NULL;
}

static AnsweredSite look_up(ReadModule *module, guint64 offset, GVariantBuilder *functions)
{
	ElfVaddr address = { offset };

	if (module->failure ||
	    (module->image && !image_find_vaddr(module->image, (FileOffset){ offset }, &address)))
		return (AnsweredSite){ .elf_vaddr = offset };

	const Known *known = find_known(module, address);
	if (known && !known->cached)
		return (AnsweredSite){ address.value, true, known->entry.value };

	bool from_cache = false;
	g_autoptr(GBytes) bytes = find_entry(module, known, address, &from_cache);
	CacheEntry entry;
	if (!bytes ||
	    !cache_entry_unpack(&entry, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)))
		return (AnsweredSite){ .elf_vaddr = address.value };
	remember(module, &entry, NULL);
	g_variant_builder_add(functions, "(b@ay)", from_cache,
			      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
	return (AnsweredSite){ address.value, true, entry.entry.value };
}

static char *make_note(const ReadModule *module, const ModuleSource *source)
{
	if (module->failure)
		return g_strdup(module->failure->message);
	const char *lack = source->kind == MODULE_FILE ? image_note(module->image) : NULL;

	if (lack && module->fetch_failure)
		return g_strdup_printf("%s (%s)", lack, module->fetch_failure->message);
	return g_strdup(lack);
}

GVariant *read_module_answer(ReadModule *module, const ModuleSource *source, const guint64 *offsets,
			     gsize count)
{
	if (module->jit)
		return jit_answer(module->jit, source, offsets, count);
	g_autofree AnsweredSite *sites = g_new0(AnsweredSite, count);
	GVariantBuilder functions;

	check_unchanged(module, source);
	module->has_answered = true;
	g_variant_builder_init(&functions, G_VARIANT_TYPE("a(bay)"));
	for (gsize i = 0; i < count; i++)
		sites[i] = look_up(module, offsets[i], &functions);

	const char *build_id = module->image ? image_build_id(module->image) : NULL;
	g_autofree char *note = make_note(module, source);
	bool may_cache =
		module->cache_key && !module->failure && image_identity_suffices(module->image);

	return g_variant_new(
		ANSWER_FORMAT, build_id ?: "", note ?: "", may_cache ? module->cache_key : "",
		&functions,
		g_variant_new_fixed_array(G_VARIANT_TYPE("(ttt)"), sites, count, sizeof(*sites)),
		g_variant_new_array(G_VARIANT_TYPE("(ttt)"), NULL, 0));
}

GArray *read_module_unwind(ReadModule *module, const ModuleSource *source, const guint64 *offsets,
			   gsize count)
{
	check_unchanged(module, source);
	module->has_answered = true;
	if (module->failure || !module->image)
		return unwind_rows_create();
	return count == 0 ? image_read_unwind_rows(module->image)
			  : unwinding_fill_gaps(module->image, module->describer, offsets, count);
}
