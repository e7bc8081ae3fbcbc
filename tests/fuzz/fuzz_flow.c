/* Machine code: its blocks, loops and unwind rules. Jump tables are read from the same bytes. */
#include <elf.h>

#include "analyze/flow/flow.h"
#include "analyze/frame_rules.h"
#include "base/unwind_table.h"
#include "store/function_check.h"
#include "tests/fuzz/target.h"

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
	flow_analyze_alone(function);
	if (!function_check(function, &error))
		g_error("%s", error->message);

	g_autoptr(GArray) rows = frame_rules_derive(function, 0);
	g_assert(unwind_table_is_sound(unwind_rows_table(rows)));
	return 0;
}
