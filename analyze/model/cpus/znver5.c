/* AMD Zen 5, with the full 512-bit data path of its server and desktop parts. Measured. LLVM 19
 * has no model of it, so the measurements correct Zen 4's table.
 *
 * LD and ST stand for the data paths that limit vector loads and all stores, and IN for the one
 * from the general registers to the vector unit. */
#include "analyze/model/machine.h"

/* Six ALUs: three multiply, and three shift and branch. */
static const Widening widenings[] = {
	{ "ALU0123", "ALU012345" }, { "ALU03", "ALU012345" }, { "ALU12", "ALU345" },
	{ "ALU1", "ALU012" },	    { "ALU0|BR0", "ALU345" }, { 0 },
};

/* What tools/calibrate cannot time, and the ports by which it finds the others. */
static const Amendment amendments[] = {
	{ "lea [dq]c", .ports = "3*ALU012345" },
	{ "cmov?(n)@(be|l|le) *", .flags_delay = 1 },
	/* Under a mask; without one they are eliminated. */
	{ "vmov@([au]p[sd]|dq[au]*) [xyz][xyz]", .latency = 1, .ports = "FP0123" },
	{ "?(v)pshufb *", .ports = "FP12" },
	{ "?(v)pmullw *", .ports = "FP01" },
	{ "?(v)psllw *", .ports = "FP23" },
	{ "vinsertf128 *", .ports = "FP12" },
	{ "@(?(v)mov[dq]|vpbroadcast?|kmov?) [xyzk][dq]", .ports = "IN0" },
	{ "?(v)cvt?(u)si2s[sd] *[dq]", .latency = 3, .ports = "IN0 FP23" },
	{ "?(v)pinsr? *[BWDQ]i", .latency = 1, .ports = "FP0123" },
	{ "?(v)pinsr? *[dq]i", .latency = 1, .ports = "IN0 FP12" },
	{ "@(kmov?|?(v)pmovmskb|?(v)movmskp?) [dq]*", .ports = "FP45" },
	/* A mask is gathered from the lanes. */
	{ "v@(cmp|pcmp|ptest|fpclass)* k[xX]*", .latency = 3, .ports = "FP12" },
	{ "v@(cmp|pcmp|ptest|fpclass)* k[yY]*", .latency = 4, .ports = "FP12" },
	{ "v@(cmp|pcmp|ptest|fpclass)* k[zZ]*", .latency = 6, .ports = "FP12" },
	{ "k@(and|or|xor|xnor|not|mov|add|shift|unpck)* kk*", .ports = "FP03" },
	/* x87 has two pipes, which even its moves need. */
	{ "f@(add|sub|subr|mul)?(p) *", .latency = 6, .ports = "FP01" },
	{ "fdiv?(r)?(p) *", .latency = 15, .divider_cycles = 5, .ports = "FP01" },
	{ "fsqrt *", .latency = 22, .divider_cycles = 8.5F, .ports = "FP01" },
	{ "f@(abs|chs) *", .ports = "FP01" },
	{ "f@(ld|st|stp|xch) f", .ports = "FP01" },
	{ "fld [DQ]", .ports = "" },
	{ "fld M", .ports = "7*FP01" },
	{ "fstp M", .ports = "9*FP01" },
	{ 0 },
};

const Uarch uarch_znver5 = {
	.name = "znver5",
	.display_name = "Zen 5",
	.vendor = VENDOR_AMD,
	.cpuids = { { 0x1a, 0x0, 0x4f }, { 0x1a, 0x60, 0x7f } },
	.ports = { "ALU0", "ALU1", "ALU2", "ALU3", "ALU4", "ALU5", "AGU0",
		   "AGU1", "AGU2", "AGU3", "FP0",  "FP1",  "FP2",  "FP3",
		   "FP4",  "FP5",  "LD0",  "LD1",  "ST0",  "ST1",  "IN0" },
	.table = &table_znver4,
	.widenings = widenings,
	.amendments = { amendments_zen, amendments_zen_3, amendments },
	.measured = &measured_znver5,
	.vector_bits = 512,
	.has_full_512 = true,
	.taken_branches_per_cycle = 2,
	.fetch = FETCH_ENTRIES,
	.has_narrow_last_slot = true,
	.vector_issue_width = 6,
	.retire_width = 8,
	.reorder_buffer_size = 448,
	/* The sizes that fit timed loops best. The three vector schedulers fill unevenly. */
	.scheduler_size = 88,
	.vector_scheduler_size = 48,
	.vector_queue_size = 40,
	.simple_ports = "ALU012345",
	.taken_branch_ports = "ALU345",
	.early_ports = "FP0123",
	.vector_pending_step = 1,
	.load = { "AGU0123", "AGU0123 LD01", "AGU0123 LD01" },
	.store = { "AGU0123 ST01", "AGU0123 ST01 FP45", "AGU0123 2*ST01 2*FP45" },
	.paces = { .integer_load = 0.3F,
		   .float_load = 0.4F,
		   .load_128 = 0.5F,
		   .wide_load = 0.5F,
		   .gathered_load = 0.9F,
		   .integer_store = 0.2F,
		   .vector_store = 0.2F,
		   .alu = 0.215F,
		   .slow_alu = 0.325F,
		   .store_source = 0.5F,
		   .third_source = 0.3F },
	.stores_one_line = true,
	.streamed_bytes_per_cycle = 13,
	.locked_cycles = 20,
	.renames_latest_store = true,
	.hides_spills = true,
	.moves_through_alu = true,
	.splits_512_stores = true,
	.eliminates_integer_moves = true,
	.knows_zero_lanes = true,
	.fuses_arithmetic = true,
	.fuses_two_constants = true,
	.fuses_moves = true,
};
