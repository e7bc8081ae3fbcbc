/* AMD Zen 3. LD and ST stand for the data paths that limit vector loads, and stores; XL for the
 * unit that moves data between the 128-bit lanes. */
#include "analyze/model/cpus/znver3.h"

static const Amendment amendments[] = {
	{ "vinsertf128 yyxi", .ports = "FP01 XL0" },
	{ 0 },
};

const Uarch uarch_znver3 = {
	.name = "znver3",
	.display_name = "Zen 3",
	.cpuids = { { 0x19, 0x0, 0xf }, { 0x19, 0x20, 0x5f } },
	.table = &table_znver3,
	.amendments = { amendments_zen, amendments },
	.measured = &measured_znver3,
	.vector_bits = 256,
	.fetch_width = 8,
	.reorder_buffer_size = 256,
	ZEN_3_PIPELINE,
};
