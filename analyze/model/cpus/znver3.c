/* AMD Zen 3. LD and ST stand for the data paths that limit vector loads, and stores; XL for the
 * unit that moves data between the 128-bit lanes. */
#include "analyze/model/machine.h"

static const Amendment amendments[] = {
	{ "vinsertf128 yyxi", .ports = "FP01 XL0" },
	{ 0 },
};

const Uarch uarch_znver3 = {
	.name = "znver3",
	.display_name = "Zen 3",
	.vendor = VENDOR_AMD,
	.cpuids = { { 0x19, 0x0, 0xf }, { 0x19, 0x20, 0x5f } },
	.ports = { "ALU0", "ALU1", "ALU2", "ALU3", "BR0", "AGU0", "AGU1", "AGU2", "FP0", "FP1",
		   "FP2", "FP3", "FP4", "FP5", "LD0", "LD1", "ST0", "ST1", "XL0" },
	.table = &table_znver3,
	.amendments = { amendments_zen, amendments },
	.measured = &measured_znver3,
	.parameters = { .issue_width = 6,
			.load_latency = 4,
			.vector_load_latency = 7,
			.scaled_index_delay = 1,
			.to_vector_delay = 2,
			.bypass_delay = 1,
			.forwarding_latency = 5,
			.vector_forwarding_latency = 9,
			.failed_forwarding_latency = 19,
			.renames_memory = true },
	.vector_bits = 256,
	.fetch_width = 8,
	.taken_branches_per_cycle = 1,
	.fetches_one_line = true,
	.retire_width = 8,
	.reorder_buffer_size = 256,
	.scheduler_size = 96,
	.vector_scheduler_size = 40,
	.vector_queue_size = 88,
	.simple_ports = "ALU0123",
	.taken_branch_ports = "ALU0|BR0",
	.early_ports = "ALU0123|BR0|AGU012|FP0123",
	.load = { "AGU012", "AGU012 LD01", "AGU012 2*LD01" },
	.store = { "AGU012 ST01", "AGU012 ST0 FP45", "AGU012 2*ST0 2*FP45" },
	.narrow_access_cycles = 0.4F,
	.locked_cycles = 7,
	.eliminates_integer_moves = true,
};
