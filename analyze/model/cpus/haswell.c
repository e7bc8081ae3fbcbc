/* Intel Haswell. Published figures; not measured. */
#include "analyze/model/machine.h"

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
	.vendor = VENDOR_INTEL,
	.cpuids = { { 6, 0x3c, 0x3c }, { 6, 0x3f, 0x3f }, { 6, 0x45, 0x46 } },
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7" },
	.table = &table_haswell,
	.amendments = { amendments_intel, amendments },
	.parameters = { .issue_width = 4,
			.load_latency = 5,
			.vector_load_latency = 6,
			.forwarding_latency = 5,
			.vector_forwarding_latency = 6,
			.failed_forwarding_latency = 15 },
	.vector_bits = 256,
	.fetch_width = 4,
	.taken_branches_per_cycle = 1,
	.retire_width = 4,
	.reorder_buffer_size = 192,
	.scheduler_size = 60,
	.simple_ports = "P0156",
	.taken_branch_ports = "P6",
	.load = { "P23", "P23", "P23" },
	.store = { "P237 P4", "P237 P4", "P237 P4" },
	.eliminates_integer_moves = true,
	.locked_cycles = 18,
	.splits_indexed_loads = true,
	.bit_counts_read_destination = true,
	.fuses_arithmetic = true,
};
