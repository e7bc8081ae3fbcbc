#include "symbolize/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

/* libiberty puts about 100 bytes on the stack for each byte of a name, and by default refuses
 * any over 1 KiB, which templates often are. */
#define MAX_MANGLED_BYTES 16384
/* Back-references let a short name expand exponentially. */
#define MAX_DEMANGLED_BYTES (256 << 10)

typedef struct {
	GString *text;
	jmp_buf too_long;
} Output;

typedef int Demangler(const char *mangled, int options, demangle_callbackref append, void *output);

static void append_text(const char *text, size_t length, void *data)
{
	Output *output = data;

	/* The callback interface has no way to stop, and holds nothing but stack. */
	if (output->text->len + length > MAX_DEMANGLED_BYTES)
		longjmp(output->too_long, 1);
	g_string_append_len(output->text, text, (gssize)length);
}

static bool run_bounded(Demangler *demangler, const char *mangled, int options, Output *output)
{
	if (setjmp(output->too_long))
		return false;
	return demangler(mangled, options, append_text, output);
}

static char *run_demangler(Demangler *demangler, const char *mangled, int options)
{
	Output output = { .text = g_string_new(NULL) };
	bool is_done = run_bounded(demangler, mangled, options | DMGL_PARAMS | DMGL_ANSI, &output);

	return g_string_free(output.text, !is_done);
}

static char *demangle_rust_or_cxx(const char *mangled)
{
	if (mangled[0] != '_' || (mangled[1] != 'Z' && mangled[1] != 'R') ||
	    strlen(mangled) > MAX_MANGLED_BYTES)
		return NULL;

	/* Rust's older names are also valid C++, so Rust goes first. */
	char *name = run_demangler(rust_demangle_callback, mangled, 0);
	return name ? name
		    : run_demangler(cplus_demangle_v3_callback, mangled, DMGL_NO_RECURSE_LIMIT);
}

static char *demangle_fortran(const char *mangled, const DemangleHints *hints)
{
	const char *separator = strstr(mangled, "_MOD_");

	if (separator && separator > mangled + 2 && g_str_has_prefix(mangled, "__") &&
	    g_ascii_islower(mangled[2]))
		return g_strdup_printf("%.*s::%s", (int)(separator - mangled - 2), mangled + 2,
				       separator + strlen("_MOD_"));
	if (!hints->is_fortran)
		return NULL;
	if (g_str_equal(mangled, "MAIN__"))
		return g_strdup(hints->source_name ? hints->source_name : mangled);
	return g_str_has_suffix(mangled, "_") ? g_strndup(mangled, strlen(mangled) - 1) : NULL;
}

/* Where the compiler's suffix starts. Rust's older names hold dots of their own, before a hash. */
static const char *find_suffix(const char *symbol)
{
	const char *hash = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, "17h") : NULL;

	if (hash && strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E')
		return hash + 20;
	return strchrnul(symbol, '.');
}

static char *demangle_function(const char *symbol, const DemangleHints *hints)
{
	const char *suffix = find_suffix(symbol);
	g_autofree char *stem = g_strndup(symbol, suffix - symbol);
	g_autofree char *name = demangle_rust_or_cxx(stem);

	if (!name)
		name = demangle_fortran(stem, hints);
	/* gfortran numbers each contained procedure. */
	if (hints->is_fortran && *suffix && g_ascii_isdigit(suffix[1])) {
		suffix += 1 + strspn(suffix + 1, "0123456789");
		if (!name)
			name = g_steal_pointer(&stem);
	}
	if (!name)
		return g_strdup(symbol);
	return *suffix ? g_strdup_printf("%s [clone %s]", name, suffix) : g_steal_pointer(&name);
}

bool demangle_needs_openmp_parent(const char *symbol)
{
	return g_str_has_prefix(symbol, ".omp_outlined.");
}

/* gcc writes `f._omp_fn.2`. clang writes `f.omp_outlined.2` or `.omp_outlined..2`, with no number
 * for the first, and under -g moves the body into a second function with `_debug__` in its name. */
static char *demangle_openmp(const char *symbol, const DemangleHints *hints)
{
	const char *marker = strstr(symbol, "._omp_fn.");

	if (!marker)
		marker = strstr(symbol, ".omp_outlined");
	if (!marker)
		return NULL;

	g_autofree char *stem = g_strndup(symbol, marker - symbol);
	g_autofree char *parent =
		*stem ? demangle_function(stem, hints) : g_strdup(hints->openmp_parent);
	const char *number = marker + strcspn(marker, "0123456789");
	return g_strdup_printf("%s%s[OpenMP region %s%s]", parent ? parent : "", parent ? " " : "",
			       *number ? number : "0", strstr(marker, "_debug__") ? " body" : "");
}

char *demangle(const char *symbol, const DemangleHints *hints)
{
	const DemangleHints none = { 0 };
	char *name = demangle_openmp(symbol, hints ? hints : &none);

	return name ? name : demangle_function(symbol, hints ? hints : &none);
}
