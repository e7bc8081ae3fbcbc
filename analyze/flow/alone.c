/* analyze/flow/alone.c
 *
 * Control flow of a function that has no image around it, such as one compiled at run time.
 */
#include "analyze/flow/flow.h"

static const guint8 *read_bytes(void *function, ElfVaddr address, gsize *size_bytes)
{
	return function_code(function, address, size_bytes);
}

/* A table of jumps lies in the function itself. */
static bool read_pointer(void *function, ElfVaddr slot, ElfVaddr *value)
{
	gsize size_bytes = 0;
	const guint8 *bytes = function_code(function, slot, &size_bytes);

	if (!bytes || size_bytes < sizeof(*value))
		return false;
	memcpy(value, bytes, sizeof(*value));
	return true;
}

static bool callee_returns(G_GNUC_UNUSED void *function, G_GNUC_UNUSED FlowCallee callee)
{
	return true;
}

void flow_analyze_alone(Function *function)
{
	g_array_unref(flow_analyze(
		function, &(FlowImage){ function, read_bytes, read_pointer, callee_returns }));
}
