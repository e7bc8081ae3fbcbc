/* AMD Zen 5, with the full 512-bit data path of its server and desktop parts. LLVM 19 has no
 * model of it, so this is Zen 4's table with the changes that AMD has published; not measured. */
#include "analyze/model/machine.h"

/* Six ALUs: three multiply, three shift and three branch. */
static const Widening widenings[] = {
	{ "ALU0123", "ALU012345" },
	{ "ALU03", "ALU0345" },
	{ "ALU12", "ALU345" },
	{ "ALU0|BR0", "ALU345" },
	{ 0 },
};

static const Amendment amendments[] = {
	{ "imul @(dd|qq|ddi|qqi)", .ports = "ALU012" },
	{ "@(crc32|pdep|pext) *", .ports = "ALU012" },
	{ "?(v)@(add|sub|addsub)[sp][sd] *", .latency = 2 },
	/* No vector operation takes under two cycles. */
	{ "?(v)p@(add|sub|and|or|xor|min|max|abs|avg|sign|cmpeq|cmpgt|blend|ternlog)* [xyz]*",
	  .latency = 2 },
	{ "?(v)p@(sll|srl|sra|shuf|unpck|ack|alignr)* [xyz]*", .latency = 2 },
	{ "?(v)@(and|andn|or|xor|min|max|blend|blendv|shuf|unpck[lh])[sp][sd] *", .latency = 2 },
	{ 0 },
};

const Uarch uarch_znver5 = {
	.name = "znver5",
	.display_name = "Zen 5",
	.vendor = VENDOR_AMD,
	.cpuids = { { 0x1a, 0x0, 0x4f }, { 0x1a, 0x60, 0x7f } },
	.ports = { "ALU0", "ALU1", "ALU2", "ALU3", "ALU4", "ALU5", "AGU0",
		   "AGU1", "AGU2", "AGU3", "FP0",  "FP1",  "FP2",  "FP3",
		   "FP4",  "FP5",  "LD0",  "LD1",  "ST0",  "ST1",  "XL0" },
	.table = &table_znver4,
	.widenings = widenings,
	.amendments = { amendments_zen, amendments_zen_3, amendments },
	.measured_relative = &uarch_znver3,
	.parameters = { .issue_width = 8,
			.load_latency = 4,
			.vector_load_latency = 7,
			.scaled_index_delay = 1,
			.to_vector_delay = 2,
			.forwarding_latency = 5,
			.vector_forwarding_latency = 9,
			.failed_forwarding_latency = 19,
			.renames_memory = true },
	.vector_bits = 512,
	.has_full_512 = true,
	.fetch_width = 12,
	.taken_branches_per_cycle = 1,
	.retire_width = 8,
	.reorder_buffer_size = 448,
	.scheduler_size = 144,
	.vector_scheduler_size = 72,
	.vector_queue_size = 138,
	.simple_ports = "ALU012345",
	.taken_branch_ports = "ALU345",
	.early_ports = "FP0123",
	.load = { "AGU0123", "AGU0123 LD01", "AGU0123 LD01" },
	.store = { "AGU0123 ST01", "AGU0123 ST01 FP45", "AGU0123 2*ST01 FP45" },
	.locked_cycles = 7,
	.eliminates_integer_moves = true,
};
