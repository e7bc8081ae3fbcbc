/* Intel Broadwell. Published figures; not measured. */
#include "analyze/model/cpus/haswell.h"

const Uarch uarch_broadwell = {
	.name = "broadwell",
	.display_name = "Broadwell",
	.cpuids = { { 6, 0x3d, 0x3d }, { 6, 0x47, 0x47 }, { 6, 0x4f, 0x4f }, { 6, 0x56, 0x56 } },
	.table = &table_broadwell,
	.amendments = { amendments_intel },
	.vector_bits = 256,
	.scheduler_size = 64,
	HASWELL_PIPELINE,
};
