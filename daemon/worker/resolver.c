#include "daemon/worker/resolver.h"

#include "base/ids.h"
#include "daemon/reader/cache.h"
#include "daemon/target/spaces.h"
#include "daemon/worker/counts/places.h"

#define MAX_SITES_IN_QUESTION 1024
/* A reader may be killed from outside, so one crash does not condemn a module. */
#define MAX_FAULTS 2

typedef struct {
	Resolver *resolver;
	guint id;
	const HeldFile *file;
	ModuleRow row;
	guint faults;
	bool is_asked;
	bool may_have_changed; /* Compiled code that has run since the last question. */
	guint asked_count;     /* The waiting sites that the reader has been asked about. */
	GArray *waiting_sites; /* Their ids, and beside them their offsets. */
	GArray *waiting_offsets;
} Module;

struct Resolver {
	ProfileWriter *writer;
	const Files *files;
	ReaderLink *reader;
	Ids *module_ids;
	GPtrArray *modules;
	GPtrArray *running; /* Those that may have changed. */
	Ids *site_ids;
	GArray *unwritten_sites; /* The latest SiteRows. */
	Ids *function_ids;
	Places *places;
};

static void module_destroy(void *pointer)
{
	Module *module = pointer;

	g_free(module->row.build_id);
	g_free(module->row.note);
	g_array_unref(module->waiting_sites);
	g_array_unref(module->waiting_offsets);
	g_free(module);
}

static bool is_readable(const Module *module)
{
	return module->faults < MAX_FAULTS && held_file_is_readable(module->file);
}

static bool replace_text(char **text, const char *fresh)
{
	if (g_strcmp0(*text ?: "", fresh) == 0)
		return false;
	g_free(*text);
	*text = *fresh ? g_strdup(fresh) : NULL;
	return true;
}

/* The reader has read hostile files, so a function is checked before the profile gets it. */
static void take_functions(Resolver *resolver, const Module *module, GVariantIter *functions,
			   const char *cache_key)
{
	g_autoptr(GByteArray) for_cache = g_byte_array_new();
	GVariant *packed = NULL;
	gboolean from_cache = FALSE;

	while (g_variant_iter_loop(functions, "(b@ay)", &from_cache, &packed)) {
		const guint8 *bytes = g_variant_get_data(packed);
		CacheEntry entry;
		guint id = 0;

		if (!cache_entry_unpack(&entry, bytes, g_variant_get_size(packed)))
			continue;

		g_autoptr(Function) function = cache_entry_decode(&entry);
		if (!function ||
		    !ids_add(resolver->function_ids, module->id, entry.entry.value, &id))
			continue;

		g_autoptr(GBytes) encoded = g_bytes_new_static(entry.encoded, entry.encoded_bytes);
		profile_writer_put_function(resolver->writer, id, module->id, encoded);
		places_add_function(resolver->places, id, g_steal_pointer(&function));
		if (!from_cache)
			g_byte_array_append(for_cache, bytes, entry.size_bytes);
	}
	cache_append(cache_key, for_cache);
}

static guint first_unwritten_site(const Resolver *resolver)
{
	return ids_count(resolver->site_ids) - resolver->unwritten_sites->len;
}

static void name_site(Resolver *resolver, guint id, const SiteRow *site)
{
	guint first = first_unwritten_site(resolver);

	if (id >= first)
		g_array_index(resolver->unwritten_sites, SiteRow, id - first) = *site;
	else
		profile_writer_put_site(resolver->writer, id, site);
	places_add_site(resolver->places, id, site);
}

static void take_sites(Resolver *resolver, Module *module, GVariant *list)
{
	gsize count = 0;
	const AnsweredSite *sites = g_variant_get_fixed_array(list, &count, sizeof(*sites));

	for (gsize i = 0; i < MIN(count, module->asked_count); i++) {
		SiteRow site = { module->id, NO_INDEX, { sites[i].elf_vaddr } };

		if (sites[i].has_function)
			site.function = ids_find(resolver->function_ids, module->id,
						 sites[i].entry_elf_vaddr);
		name_site(resolver, g_array_index(module->waiting_sites, guint, i), &site);
	}
	g_array_remove_range(module->waiting_sites, 0, module->asked_count);
	g_array_remove_range(module->waiting_offsets, 0, module->asked_count);
}

/* What was sampled so far stays with replaced code, and later samples there get a new site. */
static void take_changes(Resolver *resolver, Module *module, GVariant *list)
{
	gsize count = 0;
	const ChangedSite *changes = g_variant_get_fixed_array(list, &count, sizeof(*changes));

	for (gsize i = 0; i < count; i++) {
		gint site = ids_find(resolver->site_ids, module->id, changes[i].elf_vaddr);

		if (changes[i].change != SITE_WAS_UNNAMED)
			ids_forget(resolver->function_ids, module->id, changes[i].entry_elf_vaddr);
		if (changes[i].change == SITE_WAS_REPLACED) {
			ids_forget(resolver->site_ids, module->id, changes[i].elf_vaddr);
		} else if (site >= 0) {
			g_array_append_val(module->waiting_sites, site);
			g_array_append_vals(module->waiting_offsets, &changes[i].elf_vaddr, 1);
		}
	}
}

static bool take_answer(Resolver *resolver, Module *module, const Message *message)
{
	g_autoptr(GVariant) answer = g_variant_ref_sink(
		g_variant_new_from_data(G_VARIANT_TYPE(ANSWER_TYPE), message->data,
					message->size_bytes, FALSE, NULL, NULL));
	g_autoptr(GVariantIter) functions = NULL;
	g_autoptr(GVariant) sites = NULL;
	g_autoptr(GVariant) changes = NULL;
	const char *build_id = NULL;
	const char *note = NULL;
	const char *cache_key = NULL;

	g_variant_get(answer, "(^&ay^&ay^&aya(bay)@a(ttt)@a(ttt))", &build_id, &note, &cache_key,
		      &functions, &sites, &changes);
	take_changes(resolver, module, changes);
	take_functions(resolver, module, functions, cache_key);
	take_sites(resolver, module, sites);

	bool changed = replace_text(&module->row.build_id, build_id);
	return replace_text(&module->row.note, note) || changed;
}

static void ask(Module *module);

static void on_answer(const Message *answer, const char *fault, void *context)
{
	Module *module = context;
	Resolver *resolver = module->resolver;
	bool changed =
		answer ? take_answer(resolver, module, answer)
		       : ++module->faults == MAX_FAULTS && replace_text(&module->row.note, fault);

	if (changed)
		profile_writer_put_module(resolver->writer, module->id, &module->row);
	module->is_asked = false;
	ask(module);
}

static void ask(Module *module)
{
	if (module->is_asked || !is_readable(module) ||
	    (module->waiting_sites->len == 0 && !module->may_have_changed))
		return;
	module->is_asked = true;
	module->may_have_changed = false;
	module->asked_count = MIN(module->waiting_sites->len, MAX_SITES_IN_QUESTION);
	reader_link_ask(module->resolver->reader,
			&(Question){ QUESTION_SITES, module->file,
				     (const FileOffset *)module->waiting_offsets->data,
				     module->asked_count, on_answer, module });
}

Resolver *resolver_create(ProfileWriter *writer, const Files *files, ReaderLink *reader)
{
	Resolver *resolver = g_new0(Resolver, 1);

	resolver->writer = writer;
	resolver->files = files;
	resolver->reader = reader;
	resolver->module_ids = ids_create();
	resolver->modules = g_ptr_array_new_with_free_func(module_destroy);
	resolver->running = g_ptr_array_new();
	resolver->site_ids = ids_create();
	resolver->unwritten_sites = g_array_new(FALSE, FALSE, sizeof(SiteRow));
	resolver->function_ids = ids_create();
	resolver->places = places_create();
	return resolver;
}

void resolver_destroy(Resolver *resolver)
{
	places_destroy(resolver->places);
	ids_destroy(resolver->function_ids);
	g_array_unref(resolver->unwritten_sites);
	ids_destroy(resolver->site_ids);
	g_ptr_array_unref(resolver->running);
	g_ptr_array_unref(resolver->modules);
	ids_destroy(resolver->module_ids);
	g_free(resolver);
}

static void add_module(Resolver *resolver, const HeldFile *file)
{
	Module *module = g_new0(Module, 1);

	module->resolver = resolver;
	module->id = resolver->modules->len;
	module->file = file;
	module->row = (ModuleRow){ file->kind, file->path,
				   .modified_us = (gint64)(file->modified_ns / 1000) };
	if (file->kind == MODULE_FILE && file->file < 0)
		module->row.note = g_strdup("it was deleted or replaced before it could be opened");
	module->waiting_sites = g_array_new(FALSE, FALSE, sizeof(guint));
	module->waiting_offsets = g_array_new(FALSE, FALSE, sizeof(FileOffset));
	g_ptr_array_add(resolver->modules, module);
	profile_writer_put_module(resolver->writer, module->id, &module->row);
}

static void note_running(Module *module)
{
	if (!held_file_is_compiled(module->file) || module->may_have_changed)
		return;
	module->may_have_changed = true;
	g_ptr_array_add(module->resolver->running, module);
}

/* In the kernel and in anonymous code, the offset is the address itself. */
static guint find_site(Resolver *resolver, guint file_id, FileOffset offset)
{
	guint module_id = 0;
	guint site = 0;
	bool is_new_module = ids_add(resolver->module_ids, file_id, 0, &module_id);

	if (is_new_module)
		add_module(resolver, files_find(resolver->files, file_id));

	Module *module = resolver->modules->pdata[module_id];
	note_running(module);
	if (!ids_add(resolver->site_ids, module_id, offset.value, &site))
		return site;
	g_array_append_vals(resolver->unwritten_sites,
			    &((SiteRow){ module_id, NO_INDEX, { offset.value } }), 1);
	if (is_readable(module)) {
		g_array_append_val(module->waiting_sites, site);
		g_array_append_val(module->waiting_offsets, offset);
	}
	if (is_new_module)
		ask(module);
	return site;
}

guint resolver_find_user_site(Resolver *resolver, const GArray *space, ProcessAddr address)
{
	const Mapping *mapping = space_find(space, address);

	if (mapping && mapping->file != FILE_ANONYMOUS)
		return find_site(resolver, mapping->file, mapping_offset(mapping, address));
	return find_site(resolver, mapping ? mapping->compiled ?: FILE_ANONYMOUS : FILE_UNKNOWN,
			 (FileOffset){ address.value });
}

guint resolver_find_kernel_site(Resolver *resolver, guint64 kernel_addr)
{
	return find_site(resolver, FILE_KERNEL, (FileOffset){ kernel_addr });
}

Place resolver_find_place(Resolver *resolver, guint site)
{
	return places_find(resolver->places, site);
}

void resolver_look_up(Resolver *resolver)
{
	for (guint i = 0; i < resolver->modules->len; i++)
		ask(resolver->modules->pdata[i]);
}

void resolver_follow_compilers(Resolver *resolver, bool all)
{
	for (guint i = 0; all && i < resolver->modules->len; i++)
		note_running(resolver->modules->pdata[i]);
	for (guint i = 0; i < resolver->running->len; i++)
		ask(resolver->running->pdata[i]);
	g_ptr_array_set_size(resolver->running, 0);
}

void resolver_flush(Resolver *resolver)
{
	for (guint i = 0; i < resolver->unwritten_sites->len; i++)
		profile_writer_put_site(resolver->writer, first_unwritten_site(resolver) + i,
					&g_array_index(resolver->unwritten_sites, SiteRow, i));
	g_array_set_size(resolver->unwritten_sites, 0);
}

void resolver_follow_compiler(Resolver *resolver, guint file_id)
{
	gint module = ids_find(resolver->module_ids, file_id, 0);

	if (module >= 0)
		note_running(resolver->modules->pdata[module]);
}
