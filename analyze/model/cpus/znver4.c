/* AMD Zen 4, which runs 512 bits as two halves.
 * Published figures; not measured. */
#include "analyze/model/cpus/znver3.h"

const Uarch uarch_znver4 = {
	.name = "znver4",
	.display_name = "Zen 4",
	.cpuids = { { 0x19, 0x10, 0x1f }, { 0x19, 0x60, 0x7f }, { 0x19, 0xa0, 0xaf } },
	.table = &table_znver4,
	.amendments = { amendments_zen, amendments_zen_3 },
	.measured_relative = &uarch_znver3,
	.vector_bits = 512,
	.fetch_width = 9,
	.reorder_buffer_size = 320,
	ZEN_3_PIPELINE,
};
