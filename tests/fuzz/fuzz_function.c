/* A function as it is before compression, whose checksum would hide it from the fuzzer. One that
 * passes the checks is reported on, as if each of its blocks had been sampled. */
#include <zstd.h>

#include "store/function_codec.h"
#include "tests/fuzz/target.h"

static GBytes *compress(const guint8 *data, gsize size_bytes)
{
	gsize capacity_bytes = ZSTD_compressBound(size_bytes);
	void *packed = g_malloc(capacity_bytes);

	return g_bytes_new_take(packed, ZSTD_compress(packed, capacity_bytes, data, size_bytes, 1));
}

static void add_samples(Profile *profile, const Function *function)
{
	for (guint i = 0; i < function->blocks->len; i++) {
		SiteRow site = { 0, 0, function_block(function, i)->address };
		SampleRow sample = { .site = i, .count = 100, .weight = 100000000 };

		g_array_append_val(profile->sites, site);
		g_array_append_val(profile->samples, sample);
		profile->session.samples += sample.count;
	}
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	g_autoptr(GBytes) encoded = compress(data, size_bytes);
	Function *function = function_decode(encoded, NULL);

	if (!function)
		return 0;
	Profile *profile = profile_create();
	ModuleRow module = { .path = g_strdup("/job") };
	ThreadRow thread = { 1, 1, .name = g_strdup("job") };
	FunctionRow row = { 0, g_steal_pointer(&encoded) };

	profile->session = (SessionRow){ g_strdup("job"),
					 g_strdup("job"),
					 1,
					 g_strdup("host"),
					 g_strdup("AuthenticAMD"),
					 25,
					 1,
					 .clock_hz = 3e9,
					 .rate_hz = 1000 };
	g_array_append_val(profile->modules, module);
	g_array_append_val(profile->threads, thread);
	g_array_append_val(profile->function_rows, row);
	g_ptr_array_add(profile->functions, function);
	add_samples(profile, function);
	fuzz_report(profile);
	return 0;
}
