#include "cli/view/advice/allocator.h"

#include <fnmatch.h>

/* A prefix on its public functions is on its variable too. */
#define JEMALLOC(prefix)                                                                           \
	{                                                                                          \
		"jemalloc", false, prefix "MALLOC_CONF=dirty_decay_ms:-1,muzzy_decay_ms:-1",       \
			prefix "MALLOC_CONF=thp:always"                                            \
	}
#define ENTRY "@(malloc|calloc|realloc|free|mallocx|rallocx|sdallocx)?(_with_usize)"

/* The first that fits. The patterns are extended globs. */
static const struct {
	const char *module;
	const char *function;
	Allocator allocator;
} allocators[] = {
	{ .function = "_rjem_" ENTRY, .allocator = JEMALLOC("_RJEM_") },
	{ .function = "je_" ENTRY, .allocator = JEMALLOC("JE_") },
	{ "libjemalloc*", "?(je_)@(tcache_bin_flush_|pac_decay_|extent_dalloc_wrapper)*",
	  JEMALLOC("") },
	{ "libtcmalloc*", "tcmalloc::*", { .name = "tcmalloc" } },
	{ "libmimalloc*", "?(_)mi_@(malloc|free)*", { .name = "mimalloc" } },
};

static const Allocator glibc = { "glibc's malloc", true,
				 "MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_MAX_=0",
				 "GLIBC_TUNABLES=glibc.malloc.hugetlb=1 (from glibc 2.35)" };

static bool matches(const char *pattern, const char *name)
{
	return pattern && fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

const Allocator *allocator_of(const View *view)
{
	for (guint i = 0; i < G_N_ELEMENTS(allocators); i++) {
		for (guint j = 0; j < view->functions->len; j++) {
			const FunctionView *function = g_ptr_array_index(view->functions, j);

			if (function->module->row->kind == MODULE_FILE &&
			    (matches(allocators[i].module, function->module->name) ||
			     matches(allocators[i].function, function->name)))
				return &allocators[i].allocator;
		}
	}
	return &glibc;
}
