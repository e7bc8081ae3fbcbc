/* AMD Zen 4, which runs 512 bits as two halves.
 * Parameters from AMD's software optimization guide; not measured. */
#include "analyze/model/machine.h"

const Uarch uarch_znver4 = {
	.name = "znver4",
	.display_name = "Zen 4",
	.vendor = VENDOR_AMD,
	.cpuids = { { 0x19, 0x10, 0x1f }, { 0x19, 0x60, 0x7f }, { 0x19, 0xa0, 0xaf } },
	.ports = { "ALU0", "ALU1", "ALU2", "ALU3", "BR0", "AGU0", "AGU1", "AGU2", "FP0", "FP1",
		   "FP2", "FP3", "FP4", "FP5", "LD0", "LD1", "ST0", "ST1" },
	.table = &table_znver4,
	.amendments = { amendments_zen },
	.measured_relative = &uarch_znver3,
	.parameters = { .issue_width = 6,
			.load_latency = 4,
			.vector_load_latency = 7,
			.forwarding_latency = 4,
			.vector_forwarding_latency = 8,
			.failed_forwarding_latency = 19,
			.renames_memory = true },
	.vector_bits = 512,
	.fetch_width = 9,
	.taken_branches_per_cycle = 1,
	.retire_width = 8,
	.reorder_buffer_size = 320,
	.scheduler_size = 96,
	.vector_scheduler_size = 128,
	.simple_ports = "ALU0123",
	.taken_branch_ports = "ALU0|BR0",
	.load = { "AGU012", "AGU012 LD01", "AGU012 2*LD01" },
	.store = { "AGU012 ST01", "AGU012 ST0 FP45", "AGU012 2*ST0 2*FP45" },
	.eliminates_integer_moves = true,
};
