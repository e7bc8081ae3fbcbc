/* Usage: seeds PROGRAM...
 * Writes first inputs into the folders `flow`, `function`, `perf_map` and `protocol`. */
#include <zstd.h>

#include "daemon/burst_protocol.h"
#include "daemon/reader/describe.h"
#include "store/function_codec.h"
#include "tests/fuzz/target.h"

static void write_seed(const char *target, const void *data, gsize size_bytes)
{
	g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, data, size_bytes);
	g_autofree char *path = g_build_filename(target, name, NULL);
	g_autoptr(GError) error = NULL;

	if (!g_file_set_contents_full(path, data, (gssize)size_bytes, G_FILE_SET_CONTENTS_NONE,
				      0644, &error))
		g_error("%s", error->message);
}

static void write_function(const Function *function)
{
	g_autoptr(GBytes) encoded = function_encode(function);
	gsize size_bytes = function_unpacked_size(encoded);
	g_autofree void *unpacked = g_malloc(size_bytes);

	ZSTD_decompress(unpacked, size_bytes, g_bytes_get_data(encoded, NULL),
			g_bytes_get_size(encoded));
	write_seed("function", unpacked, size_bytes);
	write_seed("flow", function->code->data, function->code->len);
}

static void write_program(const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Image) image = image_create_from_path(path, &error);

	if (!image)
		g_error("%s", error->message);
	g_autoptr(Describer) describer = describer_create(image, "job");
	g_autoptr(GPtrArray) functions = image_list_functions(image);
	g_autoptr(GString) map = g_string_new(NULL);

	for (guint i = 0; i < functions->len; i++) {
		const ImageFunction *symbol = functions->pdata[i];
		g_autoptr(Function) function = describer_describe(describer, symbol->entry);

		if (!function || function->loops->len == 0)
			continue;
		write_function(function);
		g_string_append_printf(map, "%" G_GINT64_MODIFIER "x %x %s\n",
				       function->entry.value, function->code->len, function->name);
	}
	write_seed("perf_map", map->str, map->len);
}

static void add_message(GByteArray *input, FuzzMessage message, const void *given)
{
	g_byte_array_append(input, (const guint8 *)&message, sizeof(message));
	g_byte_array_append(input, given, message.given_bytes);
}

static void write_conversations(void)
{
	StartRequest start = { .wish.budget = DEFAULT_BUDGET, .name = "job" };
	BurstRequest burst = { .hold_ms = 1, .run_us = BURST_MIN_RUN_US, .point_count = 1 };
	guint32 table[] = { FILE_FIRST_ON_DISK, 0, 0, 0 };
	g_autoptr(GByteArray) session = g_byte_array_new();
	g_autoptr(GByteArray) stop = g_byte_array_new();

	add_message(session,
		    (FuzzMessage){ MESSAGE_START, FUZZ_OWN_PIDFD,
				   offsetof(StartRequest, cgroup) + 1, sizeof(start) },
		    &start);
	add_message(
		session,
		(FuzzMessage){ MESSAGE_TABLE, FUZZ_FILE_OF_INPUT, sizeof(table), sizeof(*table) },
		table);
	add_message(
		session,
		(FuzzMessage){ MESSAGE_BURST, FUZZ_NO_DESCRIPTOR, sizeof(burst), sizeof(burst) },
		&burst);
	add_message(session, (FuzzMessage){ .kind = MESSAGE_FINISH }, "");
	write_seed("protocol", session->data, session->len);
	add_message(stop, (FuzzMessage){ MESSAGE_STOP, FUZZ_NO_DESCRIPTOR, 3, 3 }, "job");
	add_message(stop, (FuzzMessage){ FUZZ_UNFRAMED, FUZZ_NO_DESCRIPTOR, 4, 16 },
		    &(guint32){ PROTOCOL_VERSION });
	write_seed("protocol", stop->data, stop->len);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		write_program(argv[i]);
	write_conversations();
	return 0;
}
