#include "tests/support/assembled.h"

#include "analyze/flow/flow.h"
#include "tests/support/listing.h"

static const guint8 *read_no_bytes(void *context G_GNUC_UNUSED, ElfVaddr address G_GNUC_UNUSED,
				   gsize *size_bytes)
{
	*size_bytes = 0;
	return NULL;
}

static bool read_no_pointer(void *context G_GNUC_UNUSED, ElfVaddr slot G_GNUC_UNUSED,
			    ElfVaddr *value G_GNUC_UNUSED)
{
	return false;
}

static bool always_returns(void *context G_GNUC_UNUSED, FlowCallee callee G_GNUC_UNUSED)
{
	return true;
}

Function *assembled_function(const char *text)
{
	g_autoptr(GBytes) code = listing_encode(text);
	Function *function = function_create();
	ElfRange range = { { 0x1000 }, g_bytes_get_size(code) };

	function->name = g_strdup("assembled");
	function->entry = range.start;
	g_array_append_val(function->ranges, range);
	g_byte_array_append(function->code, g_bytes_get_data(code, NULL), g_bytes_get_size(code));
	g_array_unref(flow_analyze(
		function, &(FlowImage){ NULL, read_no_bytes, read_no_pointer, always_returns }));
	return function;
}

ElfVaddr assembled_address(const Function *function, guint instruction)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));

	for (guint i = 0; i < function->blocks->len; i++)
		instruction_decode_block(function, function_block(function, i), instructions);
	return g_array_index(instructions, Instruction, instruction).address;
}
