/* The performance core of Intel Alder Lake and its successors.
 * Published figures; not measured. */
#include "analyze/model/machine.h"

/* The fast adders feed each other in two cycles, and every ALU does any LEA. */
const Amendment amendments_golden_cove[] = {
	{ "?(v)@(add|sub|addsub)[sp][sd] [xy]*", .latency = 2 },
	{ "lea [dq][ac]", .ports = "P0156A" },
	{ 0 },
};

const Uarch uarch_alderlake = {
	.name = "alderlake",
	.aliases = "raptorlake meteorlake",
	.display_name = "Alder Lake",
	.vendor = VENDOR_INTEL,
	.cpuids = { { 6, 0x97, 0x97 },
		    { 6, 0x9a, 0x9a },
		    { 6, 0xb7, 0xb7 },
		    { 6, 0xba, 0xba },
		    { 6, 0xbf, 0xbf },
		    { 6, 0xaa, 0xac } },
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9", "P10", "P11" },
	.table = &table_alderlake,
	.amendments = { amendments_intel, amendments_ice_lake, amendments_golden_cove },
	.parameters = { .issue_width = 6,
			.load_latency = 5,
			.vector_load_latency = 7,
			.forwarding_latency = 5,
			.vector_forwarding_latency = 7,
			.failed_forwarding_latency = 19,
			.renames_memory = true },
	.vector_bits = 256,
	.fetch_width = 8,
	.taken_branches_per_cycle = 2,
	.retire_width = 8,
	.reorder_buffer_size = 512,
	.scheduler_size = 205,
	.simple_ports = "P0156A",
	.taken_branch_ports = "P06",
	.load = { "P23B", "P23B", "P23" },
	.store = { "P78 P49", "P78 P49", "P78 2*P49" },
	.eliminates_integer_moves = true,
	.locked_cycles = 18,
	.splits_indexed_loads = true,
	.fuses_arithmetic = true,
};
