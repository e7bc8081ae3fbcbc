#include "cli/text/format.h"

#include <inttypes.h>

#include "analyze/origin.h"
#include "analyze/placement.h"
#include "base/text.h"

#define WARM_SHARE 0.02
#define HOT_SHARE 0.10

Figure format_count(guint64 count)
{
	char digits[24];
	int length = g_snprintf(digits, sizeof(digits), "%" PRIu64, count);
	Figure figure = { "" };
	char *next = figure.text;

	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return figure;
}

Figure format_share(double share)
{
	Figure figure = { "<0.1%" };

	if (share <= 0 || share >= 0.0005)
		g_snprintf(figure.text, sizeof(figure.text), "%.1f%%", 100 * share);
	return figure;
}

Figure format_seconds(double seconds)
{
	Figure figure;

	if (seconds < 1)
		g_snprintf(figure.text, sizeof(figure.text), "%.0f ms", 1000 * seconds);
	else
		g_snprintf(figure.text, sizeof(figure.text), "%.1f s", seconds);
	return figure;
}

Figure format_coverage(const View *view, Tally tally)
{
	Figure figure = format_share(view_share(view, tally));
	gsize length = strlen(figure.text);

	if (view_is_timed(view))
		g_snprintf(figure.text + length, sizeof(figure.text) - length, " (%s)",
			   format_seconds(view_seconds(view, tally)).text);
	return figure;
}

Figure format_gain(double gain)
{
	Figure figure;

	g_snprintf(figure.text, sizeof(figure.text), "%.*fx", gain < 1.195 ? 2 : 1, gain);
	return figure;
}

const char *format_weight_noun(const View *view)
{
	return view_is_timed(view) ? "time" : "instructions";
}

const char *format_weight_title(const View *view)
{
	return view_is_timed(view) ? "Time" : "Share";
}

const char *format_plural(guint64 count)
{
	return count == 1 ? "" : "s";
}

Style format_heat(double share)
{
	if (share >= HOT_SHARE)
		return STYLE_HOT;
	return share >= WARM_SHARE ? STYLE_WARM : STYLE_PLAIN;
}

void format_add_share(Table *table, double share)
{
	table_add_styled(table, format_heat(share), "%s", format_share(share).text);
}

void format_add_total(Table *table, const View *view, Tally total)
{
	table_add(table, "%s",
		  view->stacks.taken ? format_share(view_share(view, total)).text : "");
}

char *format_line(const char *file, guint line)
{
	if (!file)
		return g_strdup("");
	return line ? g_strdup_printf("%s:%u", origin_file_name(file), line)
		    : g_strdup(origin_file_name(file));
}

char *format_loop_place(const LoopView *loop)
{
	const ModuleView *module = loop->function->module;
	const char *suffix = strstr(module->name, "++.so.") ? NULL : strstr(module->name, ".so.");

	if (!loop->line && module->row->kind == MODULE_ANONYMOUS)
		return g_strdup_printf("0x%" PRIx64, loop->address.value);
	if (!loop->line)
		return g_strdup_printf(
			"%.*s+0x%" PRIx64,
			(int)(suffix ? (gsize)(suffix - module->name) : strlen(module->name)),
			module->name, loop->address.value);
	if (loop->first_line == loop->last_line)
		return format_line(loop->file, loop->line);
	return g_strdup_printf("%s:%u-%u", origin_file_name(loop->file), loop->first_line,
			       loop->last_line);
}

char *format_loop_caller(const LoopView *loop)
{
	const Function *code = loop->function->code;
	const Location *statement = function_location(code, loop->loop->statement);
	const Location *own = origin_own_location(code, statement);
	const char *file = own && own != statement ? function_string(code, own->file) : NULL;

	return format_line(file && !origin_is_system(file) ? file : NULL, file ? own->line : 0);
}

char *format_shorten_loop_place(const char *place, guint width)
{
	const char *inlined = strstr(place, " > ");
	const char *address = g_strrstr(place, "+0x");
	const char *line = strrchr(place, ':');
	const char *dash = line ? strchr(line, '-') : NULL;

	if (text_width(place) <= width)
		return g_strdup(place);
	if (inlined) {
		g_autofree char *own = g_strdup_printf("%.*s > …", (int)(inlined - place), place);

		return text_cut_start(own, width);
	}
	if (address && !line)
		return text_cut_start(address + 1, width);
	g_autofree char *start = g_strndup(place, dash ? (gsize)(dash - place) : strlen(place));

	return text_cut_start(start, width);
}

char *format_block_place(const FunctionView *function, const Block *block)
{
	const Function *code = function->code;
	const Location *location = placement_find(code, block->address);

	return location ? format_line(function_string(code, location->file), location->line)
			: g_strdup("");
}
