#include "daemon/exact/import.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/ids.h"
#include "daemon/reader/describe.h"
#include "daemon/target/rank.h"
#include "store/function_codec.h"

typedef struct {
	ElfVaddr address;
	guint id;
} Site;

typedef struct {
	guint id;
	GArray *sites;
} Module;

struct Import {
	ProfileWriter *writer;
	SessionRow *session;
	GHashTable *modules; /* By path. */
	Ids *thread_ids;
	Ids *site_ids;
	Ids *function_ids;
	guint rank_number;
};

static void module_destroy(void *pointer)
{
	g_array_unref(((Module *)pointer)->sites);
	g_free(pointer);
}

Import *import_create(ProfileWriter *writer, SessionRow *session)
{
	Import *import = g_new0(Import, 1);

	import->writer = writer;
	import->session = session;
	import->rank_number = rank_number_of(getpid());
	import->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, module_destroy);
	import->thread_ids = ids_create();
	import->site_ids = ids_create();
	import->function_ids = ids_create();
	return import;
}

void import_destroy(Import *import)
{
	ids_destroy(import->function_ids);
	ids_destroy(import->site_ids);
	ids_destroy(import->thread_ids);
	g_hash_table_unref(import->modules);
	g_free(import);
}

static Module *find_module(Import *import, const char *path)
{
	Module *module = g_hash_table_lookup(import->modules, path);

	if (!module) {
		module = g_new(Module, 1);
		*module = (Module){ g_hash_table_size(import->modules),
				    g_array_new(FALSE, FALSE, sizeof(Site)) };
		g_hash_table_insert(import->modules, g_strdup(path), module);
	}
	return module;
}

void import_take(const CallgrindCount *count, void *context)
{
	Import *import = context;
	Module *module = find_module(import, count->module ?: "[unknown]");
	SampleRow sample = { .event = EVENT_INSTRUCTIONS,
			     .count = count->count,
			     .weight = count->count };
	/* Valgrind tells no thread ids, so all but the first keep its numbers. */
	ThreadRow thread = { count->pid, count->thread == 1 ? count->pid : count->thread,
			     import->session->command, NULL, import->rank_number };

	if (ids_add(import->thread_ids, thread.pid, thread.tid, &sample.thread))
		profile_writer_put_thread(import->writer, sample.thread, &thread);
	if (ids_add(import->site_ids, module->id, count->address.value, &sample.site))
		g_array_append_vals(module->sites, &(Site){ count->address, sample.site }, 1);
	import->session->samples += count->count;
	profile_writer_add_samples(import->writer, &sample);
}

static void put_sites(Import *import, const Module *module, Describer *describer)
{
	g_autoptr(Function) function = NULL;
	guint id = 0;

	g_array_sort(module->sites, elf_vaddr_compare);
	for (guint i = 0; i < module->sites->len; i++) {
		const Site *site = &g_array_index(module->sites, Site, i);

		if (describer && (!function || !function_contains(function, site->address))) {
			function_destroy(function);
			function = describer_describe(describer, site->address);
		}
		if (function &&
		    ids_add(import->function_ids, module->id, function->entry.value, &id)) {
			g_autoptr(GBytes) encoded = function_encode(function);

			profile_writer_put_function(import->writer, id, module->id, encoded);
		}
		profile_writer_put_site(
			import->writer, site->id,
			&(SiteRow){ module->id, function ? (gint)id : NO_INDEX, site->address });
	}
}

static void put_module(void *key, void *module, void *context)
{
	Import *import = context;
	char *path = key;
	g_autoptr(GError) error = NULL;
	g_autoptr(Image) image = *path == '/' ? image_create_from_path(path, &error) : NULL;
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(Describer) describer = image ? describer_create(image, name) : NULL;
	ModuleRow row = { .kind = *path == '/' ? MODULE_FILE : MODULE_ANONYMOUS, .path = path };
	struct stat status;

	put_sites(import, module, describer);
	if (image && stat(path, &status) == 0) {
		row.build_id = (char *)image_build_id(image);
		row.modified_us = (gint64)(timespec_ns(status.st_mtim) / 1000);
	}
	row.note = image ? (char *)image_note(image) : error ? error->message : NULL;
	profile_writer_put_module(import->writer, ((const Module *)module)->id, &row);
}

void import_finish(Import *import)
{
	g_hash_table_foreach(import->modules, put_module, import);
}
