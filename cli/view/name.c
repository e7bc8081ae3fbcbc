#include "cli/view/name.h"

#include <stdbool.h>

#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)::"
#define CLONE " [clone "
#define ABI_TAG "[abi:"
#define LINK_TAG ".llvm."
#define OPERATOR "operator"
#define LEAST_SCOPE_WIDTH 8

const char *name_of_file(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the `operator<<` or the like at `at`, whose brackets open nothing; or 0. */
static gsize operator_length(const char *name, const char *at)
{
	if (!starts_with(at, OPERATOR) || (at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_')))
		return 0;
	const char *symbol = at + strlen(OPERATOR);
	gsize length = starts_with(symbol, "()") ? 2 : strspn(symbol, "<>=-");

	/* A space follows in `operator new`, and in `operator< <int>`. */
	return strlen(OPERATOR) + length + (symbol[length] == ' ');
}

/* Replaces each outermost pair of brackets, with what it holds. */
static char *replace_groups(const char *name, char open, char close, const char *replacement)
{
	GString *result = g_string_new(NULL);
	guint depth = 0;

	for (const char *at = name; *at;) {
		gsize length = MAX(operator_length(name, at), starts_with(at, "->") ? 2U : 1U);

		if (*at == open) {
			g_string_append(result, depth++ == 0 ? replacement : "");
		} else if (*at == close && depth > 0) {
			depth--;
		} else if (depth == 0) {
			g_string_append_len(result, at, (gssize)length);
		}
		at += length;
	}
	/* Brackets that do not pair are no C++, and nothing may be dropped for them. */
	if (depth > 0)
		g_string_assign(result, name);
	return g_string_free(result, FALSE);
}

/* Without the hash that LLVM's link-time optimizer adds to a local name. */
static char *drop_link_tag(const char *name)
{
	const char *tag = strstr(name, LINK_TAG);
	gsize digits = tag ? strspn(tag + strlen(LINK_TAG), "0123456789") : 0;

	if (!digits)
		return g_strdup(name);
	const char *rest = tag + strlen(LINK_TAG) + digits;

	if (*rest == ']' && g_strrstr_len(name, tag - name, CLONE) == tag - strlen(CLONE)) {
		tag -= strlen(CLONE);
		rest++;
	}
	return g_strdup_printf("%.*s%s", (int)(tag - name), name, rest);
}

/* Drops what never tells two functions apart, and writes ` [clone .isra.0]` as `.isra.0`. */
static char *drop_noise(const char *name)
{
	GString *result = g_string_new(NULL);

	while (*name) {
		bool is_clone = starts_with(name, CLONE);

		if (is_clone || starts_with(name, ABI_TAG)) {
			gsize length = strcspn(name, "]");

			if (is_clone)
				g_string_append_len(result, name + strlen(CLONE),
						    (gssize)(length - strlen(CLONE)));
			name += length + (name[length] == ']');
		} else if (starts_with(name, ANONYMOUS)) {
			name += strlen(ANONYMOUS);
		} else if (starts_with(name, ") const")) {
			g_string_append_c(result, ')');
			name += strlen(") const");
		} else {
			g_string_append_c(result, *name++);
		}
	}
	return g_string_free(result, FALSE);
}

/* As in `net/http.Serve` and `main.(*Heap).Push`. Their brackets hold no parameters. */
static bool is_go_name(const char *name)
{
	return !strchr(name, ' ') && !strstr(name, OPERATOR "/") &&
	       (strchr(name, '/') || strstr(name, ".(*"));
}

static char *drop_parameters(const char *name)
{
	if (is_go_name(name))
		return g_strdup(name);
	g_autofree char *quiet = drop_noise(name);

	return replace_groups(quiet, '(', ')', "");
}

/* Rust writes a method as `<Type as Trait>::method` or `<Type>::method`; this keeps the type. */
static char *unwrap_type(const char *name)
{
	const char *type_end = NULL;
	guint depth = 0;

	for (const char *at = name; *name == '<' && *at; at++) {
		if (depth == 1 && !type_end && starts_with(at, " as "))
			type_end = at;
		depth += *at == '<';
		if (*at != '>' || at[-1] == '-' || --depth > 0)
			continue;
		if (!starts_with(at, ">::"))
			break;
		const char *type = name + 1 + (starts_with(name, "<&mut ") ? strlen("&mut ") : 0);

		return g_strdup_printf("%.*s%s", (int)((type_end ?: at) - type), type, at + 1);
	}
	return g_strdup(name);
}

/* Takes a name without parameters. Only a template has a return type, which a space ends. */
static char *drop_templates(const char *name, const char *replacement)
{
	g_autofree char *unwrapped = unwrap_type(name);
	g_autofree char *plain = replace_groups(unwrapped, '<', '>', replacement);
	const char *start = plain;

	if (g_str_equal(plain, unwrapped))
		return g_steal_pointer(&plain);
	for (const char *at = plain; *at && !operator_length(plain, at) && *at != '{'; at++)
		if (*at == ' ' && at[1] && at[1] != '&')
			start = at + 1;
	return g_strdup(start);
}

char *name_bare(const char *full_name)
{
	g_autofree char *name = drop_link_tag(full_name);
	const char *clone = strstr(name, CLONE);
	g_autofree char *original = g_strndup(name, clone ? (gsize)(clone - name) : strlen(name));
	g_autofree char *unparameterized = drop_parameters(original);

	return g_strchomp(drop_templates(unparameterized, ""));
}

char *name_shorten(const char *full_name, guint width)
{
	g_autofree char *name = drop_link_tag(full_name);

	if (text_width(name) <= width)
		return g_strdup(name);
	if (is_go_name(name))
		return text_cut_start(name, width);
	g_autofree char *unparameterized = drop_parameters(name);

	if (*unparameterized && text_width(unparameterized) <= width)
		return g_steal_pointer(&unparameterized);
	g_autofree char *plain = drop_templates(unparameterized, "<…>");
	const char *rest = *plain ? plain : name;
	guint rest_width = text_width(rest);

	for (const char *scope; rest_width > width && (scope = strstr(rest, "::")) && scope[2];) {
		g_autofree char *dropped = g_strndup(rest, scope + 2 - rest);

		rest_width -= text_width(dropped);
		/* The end of a class's name says more than a method's name alone. */
		if (!strstr(scope + 2, "::") && rest_width + LEAST_SCOPE_WIDTH <= width)
			return text_cut_start(rest, width);
		rest = scope + 2;
	}
	if (rest_width > width && strstr(rest, "<…>")) {
		g_autofree char *bare = replace_groups(rest, '<', '>', "");

		return text_cut_end(bare, width);
	}
	return text_cut_end(rest, width);
}

char *name_of_routine(const char *name)
{
	static const char *const versions[] = { "_sse", "_ssse", "_avx", "_evex", "_erms", "_fma" };

	for (guint i = 0; starts_with(name, "__") && i < G_N_ELEMENTS(versions); i++) {
		const char *start =
			name + strlen(starts_with(name, "__ieee754_") ? "__ieee754_" : "__");
		const char *end = strstr(start, versions[i]);

		if (end)
			return g_strndup(start, (gsize)(end - start));
	}
	return g_strdup(name);
}
