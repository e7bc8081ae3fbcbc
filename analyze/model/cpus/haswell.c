/* Intel Haswell. Published figures; not measured. */
#include "analyze/model/cpus/haswell.h"

const Amendment amendments_intel[] = {
	/* LLVM gives the longest time, and the same for every width. */
	{ "?(i)div [bwd]", .latency = 22, .uops = 10, .divider_cycles = 6, .ports = "10*P0156" },
	{ "?(i)div q", .latency = 35, .uops = 36, .divider_cycles = 21, .ports = "32*P0156" },
	{ "fxch *", .latency = 1, .uops = 2, .ports = "" },
	{ "v?(p)broadcast@(s[sd]|[dq]) z[DQ]", .uops = 1, .ports = "" },
	{ 0 },
};

/* LLVM holds the divider for the longest that a 128-bit half can take. */
static const Amendment amendments[] = {
	{ "?(v)div[sp]d x*", .divider_cycles = 8 },
	{ "vdivpd y*", .divider_cycles = 16 },
	{ 0 },
};

const Uarch uarch_haswell = {
	.name = "haswell",
	.aliases = "core-avx2 x86-64-v3",
	.display_name = "Haswell",
	.cpuids = { { 6, 0x3c, 0x3c }, { 6, 0x3f, 0x3f }, { 6, 0x45, 0x46 } },
	.table = &table_haswell,
	.amendments = { amendments_intel, amendments },
	.vector_bits = 256,
	.scheduler_size = 60,
	HASWELL_PIPELINE,
};
