#include "store/function_codec.h"

#include <zstd.h>

#include "base/error.h"
#include "store/function_check.h"

/* A GVariant tuple of these parts, in one zstd frame. Arrays of structs are fixed arrays, laid out
 * as in memory, and a list of strings is their bytes with a NUL after each. */
enum {
	PART_NUMBERS,
	PART_NAME,
	PART_LINKAGE_NAME,
	PART_FILE,
	PART_PRODUCER,
	PART_ALIASES,
	PART_STRINGS,
	PART_RANGES,
	PART_CODE,
	PART_BLOCKS,
	PART_SUCCESSORS,
	PART_LOOPS,
	PART_LOCATIONS,
	PART_LINES,
	PART_CALLEES,
	PART_COUNT,
};

typedef struct {
	guint32 line;
	guint32 machine;
	ElfVaddr entry;
} Numbers;

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
G_STATIC_ASSERT(sizeof(ElfRange) == 16 && sizeof(Block) == 32 && sizeof(Loop) == 24 &&
		sizeof(Location) == 20 && sizeof(Mark) == 16);

static GVariant *pack_bytes(const void *data, gsize size_bytes)
{
	return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, data, size_bytes, 1);
}

static GVariant *pack_string(const char *string)
{
	return pack_bytes(string, string ? strlen(string) + 1 : 0);
}

static GVariant *pack_strings(char *const *strings, guint count)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	for (guint i = 0; i < count; i++)
		g_byte_array_append(bytes, (const guint8 *)strings[i], strlen(strings[i]) + 1);
	return pack_bytes(bytes->data, bytes->len);
}

static GVariant *pack_array(const char *element_type, GArray *array)
{
	return g_variant_new_fixed_array(G_VARIANT_TYPE(element_type), array->data, array->len,
					 g_array_get_element_size(array));
}

static GBytes *compress(const void *data, gsize size_bytes)
{
	gsize capacity_bytes = ZSTD_compressBound(size_bytes);
	void *packed = g_malloc(capacity_bytes);
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (!context)
		g_error("cannot compress a function: out of memory");
	/* SQLite has no checksums, and damaged code could pass every other check. */
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	gsize packed_bytes = ZSTD_compress2(context, packed, capacity_bytes, data, size_bytes);

	ZSTD_freeCCtx(context);
	/* With room for the worst case, it fails only for lack of memory, as g_malloc does. */
	if (ZSTD_isError(packed_bytes))
		g_error("cannot compress a function: %s", ZSTD_getErrorName(packed_bytes));
	return g_bytes_new_take(g_realloc(packed, packed_bytes), packed_bytes);
}

GBytes *function_encode(const Function *function)
{
	GVariant *parts[PART_COUNT] = {
		[PART_NUMBERS] = g_variant_new("(uut)", function->line, function->machine,
					       function->entry.value),
		[PART_NAME] = pack_string(function->name),
		[PART_LINKAGE_NAME] = pack_string(function->linkage_name),
		[PART_FILE] = pack_string(function->file),
		[PART_PRODUCER] = pack_string(function->producer),
		[PART_ALIASES] = pack_strings(function->aliases, g_strv_length(function->aliases)),
		[PART_STRINGS] =
			pack_strings((char **)function->strings->pdata, function->strings->len),
		[PART_RANGES] = pack_array("(tt)", function->ranges),
		[PART_CODE] = pack_bytes(function->code->data, function->code->len),
		[PART_BLOCKS] = pack_array("(tuuuuiu)", function->blocks),
		[PART_SUCCESSORS] = pack_array("u", function->successors),
		[PART_LOOPS] = pack_array("(iuiuuu)", function->loops),
		[PART_LOCATIONS] = pack_array("(iiuui)", function->locations),
		[PART_LINES] = pack_array("(tx)", function->lines),
		[PART_CALLEES] = pack_array("(tx)", function->callees),
	};
	g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new_tuple(parts, PART_COUNT));

	return compress(g_variant_get_data(whole), g_variant_get_size(whole));
}

typedef struct {
	const char *data;
	gsize size_bytes;
} Part;

static gsize alignment_of(guint part)
{
	switch (part) {
	case PART_RANGES:
	case PART_BLOCKS:
	case PART_LINES:
	case PART_CALLEES:
		return 8;
	case PART_SUCCESSORS:
	case PART_LOOPS:
	case PART_LOCATIONS:
		return 4;
	default:
		return 1;
	}
}

/* GLib would take longer over this than zstd does to unpack the bytes. A tuple ends with where
 * each of its arrays but the last ends, backwards, in numbers as wide as its own size needs. */
static bool split(const char *data, gsize size_bytes, Part parts[PART_COUNT])
{
	gsize width = size_bytes <= G_MAXUINT8 ? 1 : size_bytes <= G_MAXUINT16 ? 2 : 4;
	gsize index_bytes = width * (PART_COUNT - 2);
	gsize end = sizeof(Numbers);

	if (size_bytes < end + index_bytes)
		return false;
	parts[PART_NUMBERS] = (Part){ data, end };
	for (guint i = PART_NUMBERS + 1; i < PART_COUNT; i++) {
		gsize start = (end + alignment_of(i) - 1) & ~(alignment_of(i) - 1);

		end = i + 1 < PART_COUNT ? 0 : size_bytes - index_bytes;
		if (i + 1 < PART_COUNT)
			memcpy(&end, data + size_bytes - width * i, width);
		if (end < start || end > size_bytes - index_bytes)
			return false;
		parts[i] = (Part){ data + start, end - start };
	}
	return true;
}

static char *unpack_string(Part part)
{
	return part.size_bytes ? g_strndup(part.data, part.size_bytes) : NULL;
}

static void unpack_strings(Part part, GPtrArray *strings)
{
	for (gsize at = 0; at < part.size_bytes;) {
		gsize length = strnlen(part.data + at, part.size_bytes - at);

		g_ptr_array_add(strings, g_strndup(part.data + at, length));
		at += length + 1;
	}
}

static void unpack_aliases(Part part, Function *function)
{
	if (part.size_bytes == 0)
		return;

	GPtrArray *aliases = g_ptr_array_new();
	unpack_strings(part, aliases);
	g_ptr_array_add(aliases, NULL);
	g_strfreev(function->aliases);
	function->aliases = (GStrv)g_ptr_array_free(aliases, FALSE);
}

static void unpack_array(Part part, GArray *array)
{
	g_array_append_vals(array, part.data, part.size_bytes / g_array_get_element_size(array));
}

static Function *unpack_function(const Part parts[PART_COUNT])
{
	Function *function = function_create();
	Numbers numbers;

	memcpy(&numbers, parts[PART_NUMBERS].data, sizeof(numbers));
	function->line = numbers.line;
	function->machine = numbers.machine;
	function->entry = numbers.entry;
	function->name = unpack_string(parts[PART_NAME]);
	function->linkage_name = unpack_string(parts[PART_LINKAGE_NAME]);
	function->file = unpack_string(parts[PART_FILE]);
	function->producer = unpack_string(parts[PART_PRODUCER]);
	unpack_aliases(parts[PART_ALIASES], function);
	unpack_strings(parts[PART_STRINGS], function->strings);
	unpack_array(parts[PART_RANGES], function->ranges);
	g_byte_array_append(function->code, (const guint8 *)parts[PART_CODE].data,
			    parts[PART_CODE].size_bytes);
	unpack_array(parts[PART_BLOCKS], function->blocks);
	unpack_array(parts[PART_SUCCESSORS], function->successors);
	unpack_array(parts[PART_LOOPS], function->loops);
	unpack_array(parts[PART_LOCATIONS], function->locations);
	unpack_array(parts[PART_LINES], function->lines);
	unpack_array(parts[PART_CALLEES], function->callees);
	return function;
}

gsize function_unpacked_size(GBytes *bytes)
{
	guint64 size_bytes =
		ZSTD_getFrameContentSize(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

	return size_bytes >= ZSTD_CONTENTSIZE_ERROR ? 0 : size_bytes;
}

/* To make a context, zstd asks the CPU what it can do, which a virtual machine is slow to answer.
 */
struct FunctionDecoder {
	ZSTD_DCtx *context;
};

FunctionDecoder *function_decoder_create(void)
{
	FunctionDecoder decoder = { ZSTD_createDCtx() };

	if (!decoder.context)
		g_error("cannot unpack functions: out of memory");
	return g_memdup2(&decoder, sizeof(decoder));
}

void function_decoder_destroy(FunctionDecoder *decoder)
{
	ZSTD_freeDCtx(decoder->context);
	g_free(decoder);
}

Function *function_decoder_decode(FunctionDecoder *decoder, GBytes *bytes, GError **error)
{
	gsize size_bytes = function_unpacked_size(bytes);
	Part parts[PART_COUNT];

	if (size_bytes > FUNCTION_MAX_UNPACKED_BYTES) {
		error_set(error, "a function is larger than %zu MiB",
			  FUNCTION_MAX_UNPACKED_BYTES >> 20);
		return NULL;
	}

	g_autofree char *data = g_malloc(size_bytes);
	if (size_bytes == 0 ||
	    ZSTD_decompressDCtx(decoder->context, data, size_bytes, g_bytes_get_data(bytes, NULL),
				g_bytes_get_size(bytes)) != size_bytes ||
	    !split(data, size_bytes, parts)) {
		error_set(error, "a function cannot be unpacked");
		return NULL;
	}

	g_autoptr(Function) function = unpack_function(parts);
	if (!function->name) {
		error_set(error, "a function has no name");
		return NULL;
	}
	return function_check(function, error) ? g_steal_pointer(&function) : NULL;
}

Function *function_decode(GBytes *bytes, GError **error)
{
	g_autoptr(FunctionDecoder) decoder = function_decoder_create();

	return function_decoder_decode(decoder, bytes, error);
}
