/* AMD Zen 2. Published figures; not measured. */
#include "analyze/model/machine.h"

/* LLVM leaves out the loads of a gather, and puts LEA on the address units. */
const Amendment amendments_zen[] = {
	{ "lea [dq]a", .latency = 1, .uops = 1, .ports = "ALU0123" },
	{ "lea @(w?|?c)", .latency = 2, .uops = 2, .ports = "2*ALU0123" },
	{ "v?(p)broadcast@(s[sd]|[dq]) z[DQ]", .uops = 1, .ports = "" },
	{ "v?(p)gather* x*", .latency = 12, .uops = 20, .ports = "6*FP12" },
	{ "v?(p)gather* y*", .latency = 16, .uops = 32, .ports = "10*FP12" },
	{ "v?(p)gather* z*", .latency = 26, .uops = 64, .ports = "20*FP12" },
	{ "v?(p)scatter* [XY]*", .uops = 48, .ports = "16*FP12" },
	{ "v?(p)scatter* Z*", .uops = 88, .ports = "32*FP12" },
	{ 0 },
};

static const Amendment amendments[] = {
	{ "imul @(qq|qqi)", .latency = 3, .uops = 1 },
	{ "?(i)div *", .latency = 14, .divider_cycles = 14 },
	{ "?(v)div[sp]d *", .divider_cycles = 5 },
	{ "?(v)div[sp]s *", .divider_cycles = 3.5F },
	{ "?(v)sqrt[sp]d *", .divider_cycles = 8.5F },
	{ "?(v)sqrt[sp]s *", .divider_cycles = 5.5F },
	{ 0 },
};

const Uarch uarch_znver2 = {
	.name = "znver2",
	.display_name = "Zen 2",
	.vendor = VENDOR_AMD,
	.cpuids = { { 0x17, 0x30, 0xff } },
	.ports = { "ALU0", "ALU1", "ALU2", "ALU3", "AGU0", "AGU1", "AGU2", "FP0", "FP1", "FP2",
		   "FP3", "ST0" },
	.table = &table_znver2,
	.amendments = { amendments_zen, amendments },
	.parameters = { .issue_width = 5,
			.load_latency = 4,
			.vector_load_latency = 7,
			.scaled_index_delay = 1,
			.to_vector_delay = 2,
			.bypass_delay = 1,
			.forwarding_latency = 4,
			.vector_forwarding_latency = 8,
			.failed_forwarding_latency = 19,
			.renames_memory = true },
	.vector_bits = 256,
	.fetch_width = 8,
	.taken_branches_per_cycle = 1,
	.fetch = FETCH_ONE_LINE,
	.retire_width = 8,
	.reorder_buffer_size = 224,
	.scheduler_size = 92,
	.vector_scheduler_size = 24,
	.vector_queue_size = 76,
	.simple_ports = "ALU0123",
	.taken_branch_ports = "ALU03",
	.early_ports = "ALU0123|FP0123",
	.load = { "AGU01", "AGU01", "2*AGU01" },
	.store = { "AGU012 ST0", "AGU012 ST0 FP2", "2*AGU012 2*ST0 2*FP2" },
	.locked_cycles = 17,
	.eliminates_integer_moves = true,
};
