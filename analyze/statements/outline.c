#include "analyze/statements/outline.h"

#include <string.h>

#include "analyze/function.h"
#include "analyze/statements/outline_languages.h"
#include "base/search.h"

/* Loops deeper than this are left out, which bounds every search. */
#define MAX_DEPTH 64

struct Outline {
	GArray *loops;
	bool is_fortran;
};

static bool has_extension(const char *path, const char *const *extensions)
{
	const char *dot = strrchr(path, '.');
	g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);

	return g_strv_contains(extensions, extension);
}

/* Compilers end lines at LF, CR LF or CR. */
static char *copy_with_plain_line_ends(const char *text, gsize size_bytes)
{
	char *copy = g_malloc(size_bytes + 1);
	char *to = copy;

	for (gsize i = 0; i < size_bytes; i++) {
		if (text[i] != '\r')
			*to++ = text[i];
		else if (i + 1 == size_bytes || text[i + 1] != '\n')
			*to++ = '\n';
	}
	*to = '\0';
	return copy;
}

static void read_loops(Outline *outline, const char *path, const char *text, GArray *loops)
{
	static const char *const fixed_form[] = { "f", "for", "ftn", "f77", "fpp", NULL };
	static const char *const free_form[] = { "f90", "f95", "f03", "f08", "f18", NULL };

	outline->is_fortran = has_extension(path, fixed_form) || has_extension(path, free_form);
	if (outline->is_fortran)
		outline_read_fortran(text, has_extension(path, fixed_form), loops);
	else if (g_str_has_suffix(path, ".rs"))
		outline_read_braces(text, DIALECT_RUST, loops);
	else
		outline_read_braces(text, g_str_has_suffix(path, ".go") ? DIALECT_GO : DIALECT_C,
				    loops);
}

static SourceLoop *loop_at(const Outline *outline, gint index)
{
	return &g_array_index(outline->loops, SourceLoop, index);
}

/* A loop of `goto` may end inside a later loop; it is then taken to hold all of that one. */
static void nest(Outline *outline, const GArray *found)
{
	gint open[MAX_DEPTH];
	guint depth = 0;

	for (guint i = 0; i < found->len; i++) {
		SourceLoop loop = g_array_index(found, SourceLoop, i);

		if (!loop.last_line)
			continue;
		while (depth > 0 && loop_at(outline, open[depth - 1])->last_line <= loop.line)
			depth--;
		if (depth == MAX_DEPTH)
			continue;
		for (guint j = 0; j < depth; j++)
			loop_at(outline, open[j])->last_line =
				MAX(loop_at(outline, open[j])->last_line, loop.last_line);
		loop.parent = depth > 0 ? open[depth - 1] : NO_INDEX;
		open[depth++] = (gint)outline->loops->len;
		g_array_append_val(outline->loops, loop);
	}
}

Outline *outline_create(const char *path, const char *text, gsize size_bytes)
{
	g_autofree char *plain = copy_with_plain_line_ends(text, size_bytes);
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(SourceLoop));
	Outline *outline = g_new(Outline, 1);

	outline->loops = g_array_new(FALSE, FALSE, sizeof(SourceLoop));
	read_loops(outline, path, plain, found);
	nest(outline, found);
	return outline;
}

void outline_destroy(Outline *outline)
{
	if (!outline)
		return;
	g_array_unref(outline->loops);
	g_free(outline);
}

bool outline_has_array_syntax(const Outline *outline)
{
	return outline->is_fortran;
}

const SourceLoop *outline_get(const Outline *outline, gint index)
{
	return (guint)index < outline->loops->len ? loop_at(outline, index) : NULL;
}

const SourceLoop *outline_find(const Outline *outline, guint line)
{
	guint begun =
		SEARCH_COUNT_WHILE(i, outline->loops->len, loop_at(outline, i)->first_line <= line);
	const SourceLoop *loop = outline_get(outline, (gint)begun - 1);

	while (loop && !source_loop_holds(loop, line))
		loop = outline_get(outline, loop->parent);
	return loop;
}
