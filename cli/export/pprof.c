/* pprof's gzipped protobuf: a sample for each thread, stack and instruction, fully symbolized. */
#define ZLIB_CONST
#include <zlib.h>

#include "analyze/placement.h"
#include "base/error.h"
#include "base/ids.h"
#include "cli/export/export.h"
#include "cli/export/names.h"
#include "cli/export/protobuf.h"
#include "cli/view/job/category.h"
#include "cli/view/stacks/steps.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

/* The numbers of the fields of pprof's messages. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME_NS = 9,
	PROFILE_DURATION_NS,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER
};
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINE_FRAMES
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER,
	LINE_COLUMN
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE,
	FUNCTION_LINE
};

typedef struct {
	const View *view;
	GString *out;
	Names *strings;
	Ids *locations;
	Ids *functions;
	guint *frame_locations; /* By frame number; 0 for one that is not shown. */
} Encoder;

static guint find_string(const Encoder *encoder, const char *bytes)
{
	guint number = 0;

	names_add(encoder->strings, bytes ? bytes : "", &number);
	return number;
}

static void put_type(const Encoder *encoder, guint field, const char *name, const char *unit)
{
	g_autoptr(GString) type = g_string_new(NULL);

	protobuf_put_number(type, TYPE_NAME, find_string(encoder, name));
	protobuf_put_number(type, TYPE_UNIT, find_string(encoder, unit));
	protobuf_put_part(encoder->out, field, type);
}

static guint mapping_id(const Encoder *encoder, const ModuleView *module)
{
	return module - encoder->view->all_modules + 1;
}

/* A mapping of the whole address space tells pprof that addresses are the ELF file's own. */
static void put_mapping(const Encoder *encoder, const ModuleView *module)
{
	g_autoptr(GString) mapping = g_string_new(NULL);

	protobuf_put_number(mapping, MAPPING_ID, mapping_id(encoder, module));
	protobuf_put_number(mapping, MAPPING_LIMIT, G_MAXUINT64);
	protobuf_put_number(mapping, MAPPING_FILE, find_string(encoder, module->row->path));
	protobuf_put_number(mapping, MAPPING_BUILD_ID, find_string(encoder, module->row->build_id));
	for (guint flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
		protobuf_put_number(mapping, flag, true);
	protobuf_put_part(encoder->out, PROFILE_MAPPING, mapping);
}

/* pprof takes the first mapping for the program. */
static void put_mappings(const Encoder *encoder)
{
	const View *view = encoder->view;
	const FunctionView *program = NULL;

	for (guint i = 0; i < view->functions->len && !program; i++)
		if (category_of(view->functions->pdata[i]) == CATEGORY_BINARY)
			program = view->functions->pdata[i];
	if (program)
		put_mapping(encoder, program->module);
	for (guint i = 0; i < view->profile->modules->len; i++)
		if (!program || program->module != &view->all_modules[i])
			put_mapping(encoder, &view->all_modules[i]);
}

/* `code` is NULL for an inlined function or a mark, of which only the name is known. */
static guint find_function(const Encoder *encoder, const char *name, const char *file,
			   const Function *code)
{
	guint name_id = find_string(encoder, name);
	guint file_id = find_string(encoder, file);
	guint id = 0;

	if (ids_add(encoder->functions, (guint64)name_id << 32 | file_id, (guintptr)code, &id)) {
		g_autoptr(GString) function = g_string_new(NULL);

		protobuf_put_number(function, FUNCTION_ID, id + 1);
		protobuf_put_number(function, FUNCTION_NAME, name_id);
		protobuf_put_number(function, FUNCTION_SYSTEM_NAME,
				    find_string(encoder, code ? code->linkage_name : NULL));
		protobuf_put_number(function, FUNCTION_FILE, file_id);
		protobuf_put_number(function, FUNCTION_LINE, code ? code->line : 0);
		protobuf_put_part(encoder->out, PROFILE_FUNCTION, function);
	}
	return id + 1;
}

static void put_line(GString *location, guint function, const Location *place)
{
	g_autoptr(GString) line = g_string_new(NULL);

	protobuf_put_number(line, LINE_FUNCTION, function);
	protobuf_put_number(line, LINE_NUMBER, place ? place->line : 0);
	protobuf_put_number(line, LINE_COLUMN, place ? place->column : 0);
	protobuf_put_part(location, LOCATION_LINE, line);
}

/* The innermost inline frame comes first. */
static void put_lines(const Encoder *encoder, GString *location, const FunctionView *function,
		      ElfVaddr address)
{
	const Function *code = function->code;
	const Location *place = placement_find(code, address);

	for (; place && place->caller != NO_INDEX; place = function_location(code, place->caller))
		put_line(location,
			 find_function(encoder, function_string(code, place->function),
				       function_string(code, place->file), NULL),
			 place);
	const char *file = place ? function_string(code, place->file) : NULL;

	put_line(location, find_function(encoder, function->name, file ? file : code->file, code),
		 place);
}

static guint find_location(const Encoder *encoder, const FunctionView *function, ElfVaddr address)
{
	guint id = 0;

	if (ids_add(encoder->locations, (guintptr)function, address.value, &id)) {
		g_autoptr(GString) location = g_string_new(NULL);

		protobuf_put_number(location, LOCATION_ID, id + 1);
		protobuf_put_number(location, LOCATION_MAPPING,
				    mapping_id(encoder, function->module));
		protobuf_put_number(location, LOCATION_ADDRESS, address.value);
		put_lines(encoder, location, function, address);
		protobuf_put_part(encoder->out, PROFILE_LOCATION, location);
	}
	return id + 1;
}

static guint find_mark(const Encoder *encoder, const char *name)
{
	guint id = 0;

	if (ids_add(encoder->locations, (guintptr)name, 0, &id)) {
		g_autoptr(GString) location = g_string_new(NULL);

		protobuf_put_number(location, LOCATION_ID, id + 1);
		put_line(location, find_function(encoder, name, NULL, NULL), NULL);
		protobuf_put_part(encoder->out, PROFILE_LOCATION, location);
	}
	return id + 1;
}

static void put_frames(const Encoder *encoder)
{
	const View *view = encoder->view;

	for (guint number = 1; number <= view->profile->frames->len; number++) {
		const FrameRow *frame = view_frame(view, number);
		const char *mark = stack_steps_mark_name(frame->kind);

		if (view->stacks.through_frames[number].samples == 0)
			continue;
		if (mark) {
			encoder->frame_locations[number] = find_mark(encoder, mark);
		} else if (frame->kind == FRAME_CALL) {
			const SiteRow *site = view_frame_site(view, frame);

			encoder->frame_locations[number] =
				find_location(encoder, view_function_at(view, site), site->address);
		}
	}
}

static void put_label(const Encoder *encoder, GString *sample, const char *key, guint field,
		      guint value)
{
	g_autoptr(GString) label = g_string_new(NULL);

	protobuf_put_number(label, LABEL_KEY, find_string(encoder, key));
	protobuf_put_number(label, field, value);
	if (value)
		protobuf_put_part(sample, SAMPLE_LABEL, label);
}

static void put_sample(const Encoder *encoder, const SampleView *sample)
{
	const View *view = encoder->view;
	const ThreadRow *thread = view->all_threads[sample->thread].row;
	g_autoptr(GString) message = g_string_new(NULL);
	g_autoptr(GString) list = g_string_new(NULL);

	protobuf_append_varint(list, find_location(encoder, sample->function, sample->address));
	for (guint frame = sample->caller; frame != NO_FRAME;
	     frame = view_frame(view, frame)->caller)
		if (encoder->frame_locations[frame])
			protobuf_append_varint(list, encoder->frame_locations[frame]);
	protobuf_put_part(message, SAMPLE_LOCATIONS, list);
	protobuf_append_varint(list, sample->self.samples);
	protobuf_append_varint(list, view_nanoseconds(view, sample->self));
	protobuf_put_part(message, SAMPLE_VALUES, list);
	put_label(encoder, message, "thread", LABEL_TEXT, find_string(encoder, thread->name));
	put_label(encoder, message, "pid", LABEL_NUMBER, thread->pid);
	put_label(encoder, message, "tid", LABEL_NUMBER, thread->tid);
	protobuf_put_part(encoder->out, PROFILE_SAMPLE, message);
}

static void put_header(const Encoder *encoder)
{
	const View *view = encoder->view;
	double elapsed_ns = view->session->elapsed_seconds * 1e9;

	/* The first string must be the empty one. */
	find_string(encoder, "");
	put_type(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_type(encoder, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
	put_type(encoder, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
	protobuf_put_number(encoder->out, PROFILE_PERIOD,
			    view_nanoseconds(view, view->total) / MAX(view->total.samples, 1));
	protobuf_put_number(encoder->out, PROFILE_TIME_NS,
			    (guint64)view->session->started_us * 1000);
	if (elapsed_ns > 0 && elapsed_ns < (double)G_MAXINT64)
		protobuf_put_number(encoder->out, PROFILE_DURATION_NS, (guint64)elapsed_ns);
}

static bool append_gzip(GString *out, const GString *plain, GError **error)
{
	z_stream stream = { .next_in = (const Bytef *)plain->str, .avail_in = (uInt)plain->len };
	gsize start = out->len;

	if (plain->len > G_MAXINT32)
		return error_set(error, "the profile passes pprof's 2 GB; export one --thread");
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return error_set(error, "cannot compress the export: out of memory");
	stream.avail_out = (uInt)deflateBound(&stream, plain->len);
	g_string_set_size(out, start + stream.avail_out);
	stream.next_out = (Bytef *)out->str + start;
	int result = deflate(&stream, Z_FINISH);

	g_string_truncate(out, start + stream.total_out);
	deflateEnd(&stream);
	return result == Z_STREAM_END ||
	       error_set(error, "cannot compress the export: %s", zError(result));
}

bool export_pprof(const ExportRequest *request, GString *out, GError **error)
{
	const View *view = request->view;
	g_autoptr(GString) plain = g_string_new(NULL);
	g_autoptr(Names) strings = names_create();
	g_autoptr(Ids) locations = ids_create();
	g_autoptr(Ids) functions = ids_create();
	g_autofree guint *frame_locations = g_new0(guint, view->profile->frames->len + 1);
	Encoder encoder = { view, plain, strings, locations, functions, frame_locations };

	put_header(&encoder);
	put_mappings(&encoder);
	put_frames(&encoder);
	for (guint i = 0; i < view->samples->len; i++)
		put_sample(&encoder, &g_array_index(view->samples, SampleView, i));
	for (guint i = 0; i < names_count(strings); i++)
		protobuf_put_bytes(plain, PROFILE_STRING, names_text(strings, i),
				   strlen(names_text(strings, i)));
	return append_gzip(out, plain, error);
}
