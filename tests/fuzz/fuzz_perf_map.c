/* A JIT's list of functions, read while it grows. */
#include "symbolize/perf_map.h"
#include "tests/fuzz/target.h"

static void check_symbol(const PerfSymbol *symbol, G_GNUC_UNUSED void *context)
{
	g_assert(symbol->range.size_bytes > 0 && symbol->name);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	g_auto(Fd) file = fuzz_file_create(data, size_bytes / 2);
	g_autoptr(PerfMap) map = perf_map_create(check_symbol, NULL);

	perf_map_update(map, file);
	if (pwrite(file, data, size_bytes, 0) == (gssize)size_bytes)
		perf_map_update(map, file);
	for (ElfVaddr address = { 0 }; address.value < 0x4000; address.value += 0x40) {
		const PerfSymbol *symbol = perf_map_find(map, address);

		g_assert(!symbol || elf_range_contains(symbol->range, address));
	}
	return 0;
}
