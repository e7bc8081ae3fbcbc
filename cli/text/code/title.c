#include <inttypes.h>

#include "base/text.h"
#include "cli/text/code/code_page.h"
#include "cli/view/name.h"

#define MAX_NAMESAKES 5
/* Interrupts alone add about 1%. */
#define LEAST_CALLEE_FACTOR 1.02

static void print_name(const Page *page, const char *lead, const char *name)
{
	g_autofree char *printable = text_printable(name);
	guint width = terminal_width(page->terminal);
	g_autofree char *fitted = name_shorten(printable, width - MIN(text_width(lead), width / 2));

	code_print_heading(page, "%s%s", lead, fitted);
}

static void print_factors(const Page *page, const Factors *factors)
{
	g_autofree char *vector =
		factors->vector > 1
			? g_strdup_printf("vector factor %u", factors->vector)
			: g_strdup(factors->vector ? "scalar" : "vector factor unknown");

	if (factors->source_iterations)
		code_print_field(page, "Iteration", "%u source iteration%s: %s, unroll factor %u",
				 factors->source_iterations,
				 format_plural(factors->source_iterations), vector,
				 factors->unroll);
	else
		code_print_field(page, "Iteration", "%s, unroll factor unknown", vector);
}

static void print_versions(const Page *page, const LoopView *loop)
{
	const VersionView *version = view_loop_version(page->view, loop);
	g_autoptr(GString) others = g_string_new(NULL);

	for (guint i = 0; i < version->group_count; i++)
		if (version->group[i] != loop)
			g_string_append_printf(
				others, "%s%u (%s)", others->len ? ", " : "", version->group[i]->id,
				version_role_name(
					view_loop_version(page->view, version->group[i])->role));
	if (others->len)
		code_print_field(page, "Version", "%s; the same source loop is also %s",
				 version_role_name(version->role), others->str);
	if (loop_view_is_innermost(loop))
		print_factors(page, &version->factors);
}

static void print_callees(const Page *page, Tally own, Tally total)
{
	if (page->view->stacks.taken &&
	    (double)total.weight > LEAST_CALLEE_FACTOR * (double)own.weight)
		code_print_field(page, "With callees", "%s",
				 format_coverage(page->view, total).text);
}

static void print_host(const Page *page, const FunctionView *function)
{
	g_autofree char *printable = text_printable(function->name);
	g_autofree char *name = name_shorten(printable, terminal_width(page->terminal) / 2);

	code_print_field(page, "Inlined into", "%s", name);
}

static void print_loop(const Page *page, const Subject *subject)
{
	const View *view = page->view;
	const LoopView *loop = subject->loop;
	g_autofree char *lead = g_strdup_printf("Loop %u in ", loop->id);
	g_autofree char *place = loop->line ? format_loop_place(loop) : NULL;
	g_autofree char *caller = format_loop_caller(loop);

	print_name(page, lead, loop_view_function_name(loop));
	code_print_field(page, "Where", "%s%s%s+0x%" PRIx64 ", %s%s", place ? place : "",
			 place ? ", " : "", loop->function->module->name, loop->address.value,
			 loop_level_name(loop->level),
			 loop->loop->irreducible ? ", irreducible" : "");
	if (*caller)
		code_print_field(page, "Inlined at", "%s", caller);
	if (loop_view_function_name(loop) != loop->function->name)
		print_host(page, loop->function);
	if (!view->is_static && loop_view_is_innermost(loop))
		code_print_field(page, "Coverage", "%s", format_coverage(view, loop->self).text);
	else if (!view->is_static)
		code_print_field(page, "Coverage", "%s in its own code, %s with inner loops",
				 format_share(view_share(view, loop->self)).text,
				 format_coverage(view, loop->nest).text);
	print_callees(page, loop->nest, loop->total);
	print_versions(page, loop);
}

static void print_namesakes(const Page *page, const GPtrArray *functions)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 1; i < MIN(functions->len, 1 + MAX_NAMESAKES); i++) {
		const FunctionView *other = functions->pdata[i];
		g_autofree char *printable = text_printable(other->name);
		g_autofree char *name = name_shorten(printable, terminal_width(page->terminal) / 2);

		g_string_append_printf(names, "%s%s", i > 1 ? "; " : "", name);
		if (other->module != ((const FunctionView *)functions->pdata[0])->module)
			g_string_append_printf(names, " in %s", other->module->name);
	}
	if (functions->len > 1 + MAX_NAMESAKES)
		g_string_append_printf(names, "; and %s more",
				       format_count(functions->len - 1 - MAX_NAMESAKES).text);
	if (names->len)
		code_print_field(page, "Also matches", "%s", names->str);
}

static void print_function(const Page *page, const Subject *subject)
{
	const View *view = page->view;
	const FunctionView *function = subject->function;
	const Function *code = function->code;
	g_autofree char *place = format_line(code->file, code->line);

	print_name(page, "Function ", function->name);
	if (function->known)
		code_print_field(page, "Where", "%s%s%s+0x%" PRIx64, place, *place ? ", " : "",
				 function->module->name, code->entry.value);
	if (!view->is_static)
		code_print_field(page, "Coverage", "%s without callees, %s outside its loops",
				 format_coverage(view, function->self).text,
				 format_share(view_share(view, subject->body->self)).text);
	print_callees(page, function->self, function->total);
	if (code->blocks->len)
		code_print_field(page, "Size", "%s instructions, %s bytes, %s loop%s",
				 format_count(function_count_instructions(code)).text,
				 format_count(code->code->len).text,
				 format_count(code->loops->len).text,
				 format_plural(code->loops->len));
	if (code->producer)
		code_print_field(page, "Built by", "%s", code->producer);
	if (subject->namesakes)
		print_namesakes(page, subject->namesakes);
}

void code_section_title(const Page *page, const Subject *subject)
{
	if (subject->loop)
		print_loop(page, subject);
	else
		print_function(page, subject);
}
