#include "store/function_codec.h"

#include <zstd.h>

#include "base/error.h"
#include "store/function_check.h"

/* A GVariant in one zstd frame. Arrays of structs are fixed arrays, laid out as in memory, and a
 * list of strings is their bytes with a NUL after each. */
#define FUNCTION_TYPE "((uut)ayayayayayaya(tt)aya(tuuuuiu)aua(iuiuuu)a(iiuui)a(tx)a(tx))"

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

/* The result lives as long as `whole`, whose serialized bytes it points into. */
static const void *unpack(GVariant *whole, guint part, gsize element_bytes, gsize *count)
{
	g_autoptr(GVariant) child = g_variant_get_child_value(whole, part);

	return g_variant_get_fixed_array(child, count, element_bytes);
}

static char *unpack_string(GVariant *whole, guint part)
{
	gsize size_bytes;
	const char *bytes = unpack(whole, part, 1, &size_bytes);

	return size_bytes ? g_strndup(bytes, size_bytes) : NULL;
}

static void unpack_strings(GVariant *whole, guint part, GPtrArray *strings)
{
	gsize size_bytes;
	const char *bytes = unpack(whole, part, 1, &size_bytes);

	for (gsize at = 0; at < size_bytes;) {
		gsize length = strnlen(bytes + at, size_bytes - at);

		g_ptr_array_add(strings, g_strndup(bytes + at, length));
		at += length + 1;
	}
}

static void unpack_array(GVariant *whole, guint part, GArray *array)
{
	gsize count;
	const void *elements = unpack(whole, part, g_array_get_element_size(array), &count);

	g_array_append_vals(array, elements, count);
}

static Function *unpack_function(GVariant *whole)
{
	Function *function = function_create();
	GPtrArray *aliases = g_ptr_array_new();
	gsize code_bytes;
	const guint8 *code = unpack(whole, PART_CODE, 1, &code_bytes);

	g_variant_get_child(whole, PART_NUMBERS, "(uut)", &function->line, &function->machine,
			    &function->entry.value);
	function->name = unpack_string(whole, PART_NAME);
	function->linkage_name = unpack_string(whole, PART_LINKAGE_NAME);
	function->file = unpack_string(whole, PART_FILE);
	function->producer = unpack_string(whole, PART_PRODUCER);
	unpack_strings(whole, PART_ALIASES, aliases);
	g_ptr_array_add(aliases, NULL);
	g_strfreev(function->aliases);
	function->aliases = (GStrv)g_ptr_array_free(aliases, FALSE);
	unpack_strings(whole, PART_STRINGS, function->strings);
	unpack_array(whole, PART_RANGES, function->ranges);
	g_byte_array_append(function->code, code, code_bytes);
	unpack_array(whole, PART_BLOCKS, function->blocks);
	unpack_array(whole, PART_SUCCESSORS, function->successors);
	unpack_array(whole, PART_LOOPS, function->loops);
	unpack_array(whole, PART_LOCATIONS, function->locations);
	unpack_array(whole, PART_LINES, function->lines);
	unpack_array(whole, PART_CALLEES, function->callees);
	return function;
}

gsize function_unpacked_size(GBytes *bytes)
{
	guint64 size_bytes =
		ZSTD_getFrameContentSize(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

	return size_bytes >= ZSTD_CONTENTSIZE_ERROR ? 0 : size_bytes;
}

static GBytes *decompress(GBytes *bytes, GError **error)
{
	gsize size_bytes = function_unpacked_size(bytes);

	if (size_bytes > FUNCTION_MAX_UNPACKED_BYTES) {
		error_set(error, "a function is larger than %zu MiB",
			  FUNCTION_MAX_UNPACKED_BYTES >> 20);
		return NULL;
	}
	g_autofree void *data = g_malloc(size_bytes);

	if (size_bytes == 0 || ZSTD_decompress(data, size_bytes, g_bytes_get_data(bytes, NULL),
					       g_bytes_get_size(bytes)) != size_bytes) {
		error_set(error, "a function cannot be unpacked");
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&data), size_bytes);
}

Function *function_decode(GBytes *bytes, GError **error)
{
	g_autoptr(GBytes) unpacked = decompress(bytes, error);

	if (!unpacked)
		return NULL;
	g_autoptr(GVariant) whole = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE(FUNCTION_TYPE), unpacked, FALSE));
	g_autoptr(Function) function = unpack_function(whole);

	if (!function->name) {
		error_set(error, "a function has no name");
		return NULL;
	}
	return function_check(function, error) ? g_steal_pointer(&function) : NULL;
}
