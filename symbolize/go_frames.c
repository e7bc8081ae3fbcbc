#include "symbolize/go_frames.h"

#include "base/search.h"

typedef struct {
	guint64 end_bytes;
	gint32 value;
} Span;

/* Runs can only be read from their start, so those of the last function are kept. */
struct GoFrames {
	const GoTable *table;
	GoFunction function;
	GArray *spans[GO_PROPERTY_COUNT];
};

GoFrames *go_frames_create(const GoTable *table)
{
	GoFrames *frames = g_new0(GoFrames, 1);

	frames->table = table;
	for (GoProperty i = 0; i < GO_PROPERTY_COUNT; i++)
		frames->spans[i] = g_array_new(FALSE, FALSE, sizeof(Span));
	return frames;
}

void go_frames_destroy(GoFrames *frames)
{
	for (GoProperty i = 0; i < GO_PROPERTY_COUNT; i++)
		g_array_unref(frames->spans[i]);
	g_free(frames);
}

static bool enter_function(GoFrames *frames, ElfVaddr address, uint64_t *limit)
{
	GoFunction function;

	if (elf_range_contains(frames->function.range, address))
		return true;
	if (!go_table_find(frames->table, address, &function, limit))
		return false;
	frames->function = function;
	for (GoProperty i = 0; i < GO_PROPERTY_COUNT; i++) {
		GoRun run = go_table_runs(frames->table, &function, i);

		g_array_set_size(frames->spans[i], 0);
		while (run.end_bytes < function.range.size_bytes && go_run_advance(&run))
			g_array_append_vals(frames->spans[i], &(Span){ run.end_bytes, run.value },
					    1);
	}
	return true;
}

static Span find_span(const GoFrames *frames, GoProperty property, guint64 into_bytes)
{
	const GArray *spans = frames->spans[property];
	guint ended = SEARCH_COUNT_WHILE(i, spans->len,
					 g_array_index(spans, Span, i).end_bytes <= into_bytes);

	return ended < spans->len ? g_array_index(spans, Span, ended)
				  : (Span){ frames->function.range.size_bytes, -1 };
}

static ImageFrame make_frame(const GoFrames *frames, const char *name, guint64 into_bytes)
{
	const char *file = go_table_file(frames->table, &frames->function,
					 find_span(frames, GO_FILE, into_bytes).value);
	gint32 line = find_span(frames, GO_LINE, into_bytes).value;

	return (ImageFrame){ name, file, file ? MAX(line, 0) : 0, .recorded_file = file };
}

void go_frames_find(GoFrames *frames, ElfVaddr address, GArray *found, uint64_t *limit)
{
	if (!enter_function(frames, address, limit))
		return;

	const GoFunction *function = &frames->function;
	guint64 into_bytes = address.value - function->range.start.value;
	for (GoProperty i = GO_FILE; i < GO_PROPERTY_COUNT; i++)
		*limit = MIN(*limit, function->range.start.value +
					     find_span(frames, i, into_bytes).end_bytes);

	/* A call is numbered after the one that it lies in, so the chain ends. */
	GoInlinedCall call;
	for (gint32 inner = G_MAXINT32, number;
	     (number = find_span(frames, GO_INLINED_CALL, into_bytes).value) < inner &&
	     go_table_inlined_call(frames->table, function, number, &call);
	     inner = number) {
		ImageFrame frame = make_frame(frames, call.name, into_bytes);

		g_array_append_val(found, frame);
		into_bytes = call.site_bytes;
	}

	ImageFrame outermost = make_frame(frames, function->name, into_bytes);
	if (outermost.file || found->len > 0)
		g_array_append_val(found, outermost);
}

ImageFrame go_frames_find_definition(GoFrames *frames, ElfVaddr address)
{
	if (!enter_function(frames, address, &(uint64_t){ UINT64_MAX }))
		return (ImageFrame){ 0 };

	ImageFrame entry = make_frame(frames, frames->function.name, 0);
	entry.line = frames->function.line ?: entry.line;
	return entry.file ? entry : (ImageFrame){ 0 };
}
