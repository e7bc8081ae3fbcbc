#include "cli/view/job/category.h"

#include <fnmatch.h>

typedef struct {
	TimeCategory category;
	const char *pattern;	  /* An extended glob, or NULL. */
	const char *const *words; /* Or any of these, anywhere, which a glob is slow to find. */
} Rule;

static const Rule module_rules[] = {
	{ CATEGORY_MPI,
	  .pattern = "@(libmpi|libopen-pal|libopen-rte|libpmix|libuc[mpst].|libfabric|libpsm|"
		     "libibverbs|mca_)*" },
	{ CATEGORY_OPENMP, .pattern = "lib@(gomp|omp|iomp5|nvomp)[-.]*" },
	{ CATEGORY_PTHREAD, .pattern = "lib@(pthread|tbb)[-.]*" },
	{ CATEGORY_MATH,
	  .pattern = "lib@(@(m|mvec|imf|svml|amdlibm|quadmath)[-.]|openblas|?(c)blas|blis|"
		     "flexiblas|?(sca)lapack|mkl_|?(s|t)atlas|fftw|gsl)*" },
	{ CATEGORY_MEMORY, .pattern = "lib@(je|tc|mi|tbb)malloc*" },
	{ CATEGORY_IO, .pattern = "lib@(hdf5|netcdf|aio.|uring.)*" },
};

/* The libraries that come with the system or the compiler, and hold a little of everything. */
static const char runtime_modules[] =
	"@(ld-*|lib@(c|dl|rt|stdc++|c++|c++abi|gcc_s|gfortran|atomic)[-.]*)";

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* For names without their leading underscores, in those libraries. */
static const Rule runtime_rules[] = {
	{ CATEGORY_PTHREAD,
	  .words = WORDS("pthread_", "lll_", "futex", "sem_wait", "sem_post", "sched_yield") },
	{ CATEGORY_MEMORY, .words = WORDS("alloc", "free", "memalign", "unlink_chunk", "tcache",
					  "operator new", "operator delete") },
	{ CATEGORY_IO,
	  .words = WORDS("IO_", "printf", "scanf", "read", "write", "puts", "putc", "getc", "fopen",
			 "fflush", "basic_filebuf", "send", "recv", "poll", "select", "stream",
			 "gfortran_transfer", "gfortran_st_") },
	{ CATEGORY_STRING, .pattern = "?(GI_*(_))@(mem|str|stp|wcs|wmem|rawmem|bcmp|bzero)*",
	  .words = WORDS("basic_string") },
	{ CATEGORY_MATH, .pattern = "gfortran_@(matmul|pow|random)*" },
};

/* Names that give a runtime away where it is linked statically. Every function of a program
 * meets these, so each starts with plain text. */
static const Rule linked_rules[] = {
	{ CATEGORY_MPI, .pattern = "MPI@(_|D|R_)*" },
	{ CATEGORY_MPI, .pattern = "PMPI_*" },
	{ CATEGORY_MPI, .pattern = "ompi_*" },
	{ CATEGORY_MPI, .pattern = "opal_*" },
	{ CATEGORY_OPENMP, .pattern = "GOMP_*" },
	{ CATEGORY_OPENMP, .pattern = "gomp_*" },
	{ CATEGORY_OPENMP, .pattern = "__kmp*" },
	{ CATEGORY_PTHREAD, .pattern = "pthread_*" },
	{ CATEGORY_PTHREAD, .pattern = "_@(*(_)pthread_|_lll_|_futex_)*" },
	{ CATEGORY_MATH, .pattern = "__@(ieee754_*|*_fma|*_fma4)" },
	{ CATEGORY_MEMORY, .pattern = "_int_@(malloc|free|realloc)" },
	{ CATEGORY_MEMORY, .pattern = "malloc?(_consolidate)" },
	{ CATEGORY_MEMORY, .pattern = "free" },
	{ CATEGORY_STRING, .pattern = "__@(mem|str|stp|wcs|wmem)*_@(sse|ssse|avx|evex|erms)*" },
	{ CATEGORY_IO, .pattern = "_@(IO_|_vfprintf|_printf_|_vfscanf)*" },
};

static const struct {
	const char *name;
	const char *title;
} labels[CATEGORY_COUNT] = {
	[CATEGORY_BINARY] = { "binary", "the program" },
	[CATEGORY_MPI] = { "mpi", "MPI" },
	[CATEGORY_OPENMP] = { "openmp", "OpenMP" },
	[CATEGORY_PTHREAD] = { "pthread", "pthreads" },
	[CATEGORY_MATH] = { "math", "math libraries" },
	[CATEGORY_MEMORY] = { "memory", "allocation" },
	[CATEGORY_STRING] = { "string", "string and copy routines" },
	[CATEGORY_IO] = { "io", "I/O" },
	[CATEGORY_SYSTEM] = { "system", "the system" },
	[CATEGORY_OTHERS] = { "others", "other libraries" },
};

static bool matches(const char *pattern, const char *name)
{
	/* This turns most names away at a fraction of the cost. */
	return strncmp(pattern, name, strcspn(pattern, "*?@[")) == 0 &&
	       fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool applies(const Rule *rule, const char *name)
{
	for (const char *const *word = rule->words; word && *word; word++)
		if (strstr(name, *word))
			return true;
	return rule->pattern && matches(rule->pattern, name);
}

static TimeCategory apply(const Rule *rules, gsize count, const char *name, TimeCategory otherwise)
{
	/* Extended globs backtrack, and the start of a name is enough. */
	char start[64];

	g_strlcpy(start, name, sizeof(start));
	for (gsize i = 0; i < count; i++)
		if (applies(&rules[i], start))
			return rules[i].category;
	return otherwise;
}

/* A look-up takes as long as modelling a small loop. Threads that race note the same answer. */
static TimeCategory recall(const gint *note, TimeCategory (*find)(const void *),
			   const void *subject)
{
	if (g_atomic_int_get(note) == 0)
		g_atomic_int_set((gint *)note, (gint)find(subject) + 1);
	return (TimeCategory)(g_atomic_int_get(note) - 1);
}

static TimeCategory find_library_category(const void *module)
{
	const char *name = ((const ModuleView *)module)->name;

	return matches(runtime_modules, name)
		       ? CATEGORY_SYSTEM
		       : apply(module_rules, G_N_ELEMENTS(module_rules), name, CATEGORY_OTHERS);
}

static TimeCategory find_category(const void *subject)
{
	const FunctionView *function = subject;
	const ModuleView *module = function->module;
	const char *name = function->name;

	if (module->row->kind == MODULE_KERNEL || module->row->kind == MODULE_VDSO)
		return CATEGORY_SYSTEM;
	/* Code with a perf map is the program's own, compiled as it ran. */
	if (module->row->kind != MODULE_FILE)
		return *module->row->path == '/' ? CATEGORY_BINARY : CATEGORY_OTHERS;
	if (!g_str_has_suffix(module->name, ".so") && !strstr(module->name, ".so."))
		return apply(linked_rules, G_N_ELEMENTS(linked_rules), name, CATEGORY_BINARY);

	TimeCategory library = recall(&module->noted_category, find_library_category, module);
	return library == CATEGORY_SYSTEM ? apply(runtime_rules, G_N_ELEMENTS(runtime_rules),
						  name + strspn(name, "_"), library)
					  : library;
}

TimeCategory category_of(const FunctionView *function)
{
	return recall(&function->noted_category, find_category, function);
}

const char *category_name(TimeCategory category)
{
	return labels[category].name;
}

const char *category_title(TimeCategory category)
{
	return labels[category].title;
}

bool category_is_parallel_runtime(TimeCategory category)
{
	return category == CATEGORY_MPI || category == CATEGORY_OPENMP ||
	       category == CATEGORY_PTHREAD;
}

bool category_is_tunable(TimeCategory category)
{
	return category == CATEGORY_BINARY || category == CATEGORY_OTHERS;
}
