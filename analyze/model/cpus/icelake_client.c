/* Intel Ice Lake, Tiger Lake and Rocket Lake, with one 512-bit FMA unit.
 * Published figures; not measured. */
#include "analyze/model/machine.h"

/* A fast integer divider, and a simple LEA on any ALU. */
const Amendment amendments_ice_lake[] = {
	{ "?(i)div [bwd]", .latency = 12, .uops = 4, .divider_cycles = 6, .ports = "P1 3*P0156" },
	{ "?(i)div q", .latency = 15, .uops = 4, .divider_cycles = 10, .ports = "P1 3*P0156" },
	{ "lea [dq]a", .ports = "P0156" },
	{ 0 },
};

const Uarch uarch_icelake_client = {
	.name = "icelake-client",
	.aliases = "tigerlake rocketlake",
	.display_name = "Ice Lake",
	.vendor = VENDOR_INTEL,
	.cpuids = { { 6, 0x7d, 0x7e }, { 6, 0x8c, 0x8d }, { 6, 0xa7, 0xa7 } },
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9" },
	.table = &table_icelake_server,
	.amendments = { amendments_intel, amendments_ice_lake },
	.parameters = { .issue_width = 5,
			.load_latency = 5,
			.vector_load_latency = 6,
			.forwarding_latency = 5,
			.vector_forwarding_latency = 6,
			.failed_forwarding_latency = 19 },
	.vector_bits = 512,
	.fetch_width = 6,
	.taken_branches_per_cycle = 1,
	.retire_width = 8,
	.reorder_buffer_size = 352,
	.scheduler_size = 160,
	.simple_ports = "P0156",
	.taken_branch_ports = "P6",
	.load = { "P23", "P23", "P23" },
	.store = { "P78 P49", "P78 P49", "P78 2*P49" },
	.locked_cycles = 18,
	.splits_indexed_loads = true,
	.fuses_arithmetic = true,
};
