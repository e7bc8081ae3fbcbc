/* AMD Zen 3. Measured. */
#include "analyze/model/cpus/znver3.h"

const Amendment amendments_zen_3[] = {
	/* One uop adds the displacement to the base, and the next the index. */
	{ "lea [dq]c", .latency = 1, .first_input_delay = 1 },
	{ "?(i)mul b", .uops = 1, .ports = "ALU1" },
	{ "?(i)mul w", .ports = "ALU1 2*ALU0123" },
	{ 0 },
};

static const Amendment amendments[] = {
	{ "vinsertf128 yyxi", .ports = "FP01 XL0" },
	{ 0 },
};

const Uarch uarch_znver3 = {
	.name = "znver3",
	.display_name = "Zen 3",
	.cpuids = { { 0x19, 0x0, 0xf }, { 0x19, 0x20, 0x5f } },
	.table = &table_znver3,
	.amendments = { amendments_zen, amendments_zen_3, amendments },
	.measured = &measured_znver3,
	.vector_bits = 256,
	.fetch_width = 8,
	.reorder_buffer_size = 256,
	ZEN_3_PIPELINE,
};
