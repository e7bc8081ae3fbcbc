/* Machine code: its blocks, loops and unwind rules. Jump tables are read from the same bytes. */
#include <elf.h>

#include "analyze/flow/flow.h"
#include "analyze/frame_rules.h"
#include "base/unwind_table.h"
#include "store/function_check.h"
#include "tests/fuzz/target.h"

static const guint8 *read_bytes(void *function, ElfVaddr address, gsize *size_bytes)
{
	return function_code(function, address, size_bytes);
}

static bool read_pointer(void *function, ElfVaddr slot, ElfVaddr *value)
{
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(function, slot, &size_bytes);

	if (!bytes || size_bytes < sizeof(*value))
		return false;
	memcpy(value, bytes, sizeof(*value));
	return true;
}

static bool callee_returns(G_GNUC_UNUSED void *function, FlowCallee callee)
{
	return callee.address.value % 8 != 1;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	g_autoptr(Function) function = function_create();
	g_autoptr(GError) error = NULL;
	ElfRange range = { { 0x1000 }, size_bytes };

	if (size_bytes == 0)
		return 0;
	function->name = g_strdup("f");
	function->machine = EM_X86_64;
	function->entry = range.start;
	g_array_append_val(function->ranges, range);
	g_byte_array_append(function->code, data, size_bytes);
	g_array_unref(flow_analyze(
		function, &(FlowImage){ function, read_bytes, read_pointer, callee_returns }));
	if (!function_check(function, &error))
		g_error("%s", error->message);

	g_autoptr(GArray) rows = frame_rules_derive(function, 0);
	g_assert(unwind_table_is_sound(unwind_rows_table(rows)));
	return 0;
}
