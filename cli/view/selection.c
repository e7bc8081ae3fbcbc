#include "cli/view/selection.h"

#include <sys/stat.h>

#include "analyze/placement.h"
#include "base/error.h"
#include "cli/view/name.h"

typedef bool MatchFunc(const FunctionView *function, const char *wanted);

/* Whether the text is the tail, or ends with the separator and the tail. */
static bool ends_in_parts(const char *text, const char *separator, const char *tail)
{
	g_autofree char *suffix = g_strconcat(separator, tail, NULL);

	return g_str_equal(text, tail) || g_str_has_suffix(text, suffix);
}

static bool has_bare_name(const char *name, const char *wanted)
{
	g_autofree char *bare = name_bare(name);

	if (ends_in_parts(bare, "::", wanted))
		return true;
	/* A C function's clones and OpenMP regions are named `f.isra.0` and `f._omp_fn.0`. */
	bare[strcspn(bare, ".")] = '\0';
	return ends_in_parts(bare, "::", wanted);
}

bool selection_name_matches(const char *name, const char *wanted)
{
	return strstr(name, wanted) && (g_str_equal(name, wanted) || has_bare_name(name, wanted));
}

static char *fold_case(const char *bytes)
{
	g_autofree char *text = g_utf8_make_valid(bytes, -1);

	return g_utf8_casefold(text, -1);
}

static bool match_whole(const FunctionView *function, const char *wanted)
{
	return g_str_equal(function->name, wanted) ||
	       g_strcmp0(function->code->linkage_name, wanted) == 0 ||
	       g_strv_contains((const char *const *)function->code->aliases, wanted);
}

static bool match_bare(const FunctionView *function, const char *wanted)
{
	return has_bare_name(function->name, wanted);
}

static bool match_any_case(const FunctionView *function, const char *wanted)
{
	g_autofree char *name = fold_case(function->name);
	g_autofree char *folded = fold_case(wanted);

	return has_bare_name(name, folded);
}

static bool has_inlined_at(const Function *code, const GArray *charges, const char *wanted)
{
	for (guint i = 0; i < charges->len; i++) {
		ElfVaddr address = g_array_index(charges, Charge, i).address;

		for (const Location *frame = placement_find(code, address); frame;
		     frame = function_location(code, frame->caller)) {
			const char *name = function_string(code, frame->function);

			if (name && selection_name_matches(name, wanted))
				return true;
		}
	}
	return false;
}

static bool match_inlined(const FunctionView *function, const char *wanted)
{
	return has_inlined_at(function->code, function->charges, wanted) ||
	       has_inlined_at(function->code, function->call_sites, wanted);
}

static bool match_part(const FunctionView *function, const char *wanted)
{
	g_autofree char *name = fold_case(function->name);
	g_autofree char *folded = fold_case(wanted);

	return strstr(name, folded);
}

GPtrArray *selection_find_functions(const View *view, const char *name, GError **error)
{
	static MatchFunc *const ways[] = { match_whole, match_bare, match_any_case, match_inlined,
					   match_part };
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	for (guint way = 0; way < G_N_ELEMENTS(ways) && found->len == 0; way++)
		for (guint i = 0; i < view->functions->len; i++)
			if (ways[way](g_ptr_array_index(view->functions, i), name))
				g_ptr_array_add(found, g_ptr_array_index(view->functions, i));
	if (found->len > 0)
		return g_steal_pointer(&found);
	error_set(error, "no function '%s' has samples; `perfd report` lists those that do", name);
	return NULL;
}

bool selection_file_matches(const char *path, const char *wanted)
{
	struct stat ours;
	struct stat theirs;

	if (ends_in_parts(path, "/", g_str_has_prefix(wanted, "./") ? wanted + 2 : wanted))
		return true;
	return g_str_equal(name_of_file(path), name_of_file(wanted)) && stat(path, &ours) == 0 &&
	       stat(wanted, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}
