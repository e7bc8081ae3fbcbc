#include "daemon/reader/jit.h"

#include <elf.h>
#include <sys/stat.h>

#include "analyze/flow/flow.h"
#include "base/clock.h"
#include "daemon/reader/cache.h"
#include "daemon/reader/code_copy.h"
#include "daemon/reader/messages.h"
#include "symbolize/perf_map.h"
#include "symbolize/root.h"

#define MAX_CODE_BYTES (1 << 20) /* A larger function has a name, but no loops. */

#ifdef __x86_64__
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

struct Jit {
	PerfMap *map;
	Fd map_file; /* Kept, since a container's /tmp goes away with the job. */
	const char *refusal;
	bool has_missed_code;
	GHashTable *told; /* PerfSymbol -> a GArray of the addresses that were answered with it. */
	GArray *unnamed;  /* Addresses that were answered with none. */
	CodeCopy *copy;	  /* Of the memory around those. */
	GArray *changes;  /* ChangedSites, for the next answer. */
};

static void on_replaced(const PerfSymbol *symbol, void *context)
{
	Jit *jit = context;
	const GArray *addresses = g_hash_table_lookup(jit->told, symbol);

	for (guint i = 0; addresses && i < addresses->len; i++) {
		ChangedSite change = { g_array_index(addresses, guint64, i),
				       symbol->is_unfinished ? SITE_WAS_MISNAMED
							     : SITE_WAS_REPLACED,
				       symbol->range.start.value };

		g_array_append_val(jit->changes, change);
	}
	g_hash_table_remove(jit->told, symbol);
}

Jit *jit_create(void)
{
	Jit *jit = g_new0(Jit, 1);

	jit->map = perf_map_create(on_replaced, jit);
	jit->map_file = -1;
	jit->told = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	jit->unnamed = g_array_new(FALSE, FALSE, sizeof(guint64));
	jit->copy = code_copy_create();
	jit->changes = g_array_new(FALSE, FALSE, sizeof(ChangedSite));
	return jit;
}

void jit_destroy(Jit *jit)
{
	perf_map_destroy(jit->map);
	fd_clear(&jit->map_file);
	g_hash_table_unref(jit->told);
	g_array_unref(jit->unnamed);
	code_copy_destroy(jit->copy);
	g_array_unref(jit->changes);
	g_free(jit);
}

/* Anyone may write in /tmp, and nobody clears it when a pid is used again. */
static void open_map(Jit *jit, const ModuleSource *source)
{
	g_auto(Fd) file = source->root >= 0 ? root_open_file(source->root, source->path) : -1;
	struct stat status;

	if (file < 0 || fstat(file, &status) != 0) {
		jit->refusal =
			"code made at run time has no names: the job wrote no such file that can "
			"be read; try node --perf-basic-prof, or java "
			"-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
	} else if (status.st_uid != source->uid && status.st_uid != 0) {
		jit->refusal = "it belongs to another user than the job; remove it";
	} else if (timespec_ns(status.st_mtim) < source->modified_ns) {
		jit->refusal = "it is left from an earlier process; have the job write its own";
	} else {
		fd_clear(&jit->map_file);
		jit->map_file = g_steal_fd(&file);
	}
}

static void find_newly_named(Jit *jit)
{
	for (guint i = jit->unnamed->len; i-- > 0;) {
		ChangedSite change = { g_array_index(jit->unnamed, guint64, i), SITE_WAS_UNNAMED,
				       0 };

		if (perf_map_find(jit->map, (ElfVaddr){ change.elf_vaddr })) {
			g_array_append_val(jit->changes, change);
			g_array_remove_index_fast(jit->unnamed, i);
		}
	}
}

static GBytes *describe(Jit *jit, const PerfSymbol *symbol, Fd memory)
{
	g_autoptr(Function) function = function_create();
	GByteArray *code = function->code;

	function->name = g_strdup(symbol->name);
	function->machine = OWN_MACHINE;
	function->entry = symbol->range.start;
	g_array_append_val(function->ranges, symbol->range);
	if (symbol->range.size_bytes <= MAX_CODE_BYTES)
		g_byte_array_set_size(code, symbol->range.size_bytes);
	if (pread(memory, code->data, code->len, (off_t)function->entry.value) !=
		    (ssize_t)code->len &&
	    !code_copy_read(jit->copy, symbol->range, code->data))
		g_byte_array_set_size(code, 0);
	jit->has_missed_code |= code->len == 0;
	if (function->machine == EM_X86_64)
		flow_analyze_alone(function);
	return cache_entry_pack(function);
}

static AnsweredSite look_up(Jit *jit, Fd memory, guint64 address, GVariantBuilder *functions)
{
	const PerfSymbol *symbol = perf_map_find(jit->map, (ElfVaddr){ address });

	if (!symbol) {
		g_array_append_val(jit->unnamed, address);
		return (AnsweredSite){ .elf_vaddr = address };
	}
	GArray *addresses = g_hash_table_lookup(jit->told, symbol);

	if (!addresses) {
		g_autoptr(GBytes) bytes = describe(jit, symbol, memory);

		addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
		g_hash_table_insert(jit->told, (void *)symbol, addresses);
		g_variant_builder_add(
			functions, "(b@ay)", FALSE,
			g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
	}
	g_array_append_val(addresses, address);
	return (AnsweredSite){ address, true, symbol->range.start.value };
}

static const char *find_note(const Jit *jit, const ModuleSource *source)
{
	if (jit->map_file < 0)
		return jit->refusal;
	if (perf_map_is_cut(jit->map))
		return "some code has no name: only 256 MiB and a million functions of it are read";
	if (source->file < 0)
		return "its functions have no loops: the job's memory cannot be read; run perfd as "
		       "root";
	return jit->has_missed_code
		       ? "some of its functions have no loops: they are over 1 MiB, or "
			 "were gone before their code could be read"
		       : "";
}

GVariant *jit_answer(Jit *jit, const ModuleSource *source, const guint64 *addresses, gsize count)
{
	g_autofree AnsweredSite *sites = g_new0(AnsweredSite, count);
	GVariantBuilder functions;

	g_array_set_size(jit->changes, 0);
	open_map(jit, source);
	if (jit->map_file >= 0 && perf_map_update(jit->map, jit->map_file))
		find_newly_named(jit);
	g_variant_builder_init(&functions, G_VARIANT_TYPE("a(bay)"));

	guint unnamed_before = jit->unnamed->len;
	for (gsize i = 0; i < count; i++)
		sites[i] = look_up(jit, source->file, addresses[i], &functions);
	if (jit->unnamed->len > unnamed_before)
		code_copy_take(jit->copy, source->file,
			       &g_array_index(jit->unnamed, guint64, unnamed_before),
			       jit->unnamed->len - unnamed_before);
	return g_variant_new(
		ANSWER_FORMAT, "", find_note(jit, source), "", &functions,
		g_variant_new_fixed_array(G_VARIANT_TYPE("(ttt)"), sites, count, sizeof(*sites)),
		g_variant_new_fixed_array(G_VARIANT_TYPE("(ttt)"), jit->changes->data,
					  jit->changes->len, sizeof(ChangedSite)));
}
