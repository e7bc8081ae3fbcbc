/* Intel Ice Lake server. Microcode turns off its elimination of integer moves.
 * Published figures; not measured. */
#include "analyze/model/machine.h"

/* LLVM describes the client core, which has no 512-bit FMA unit on port 5. */
const Amendment amendments_two_fma512[] = {
	{ "v@(add|sub|mul|min|max|fmadd*|fmsub*|fnmadd*|fnmsub*)p[sd] zzz", .ports = "P05" },
	{ 0 },
};

const Uarch uarch_icelake_server = {
	.name = "icelake-server",
	.display_name = "Ice Lake server",
	.vendor = VENDOR_INTEL,
	.cpuids = { { 6, 0x6a, 0x6a }, { 6, 0x6c, 0x6c } },
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9" },
	.table = &table_icelake_server,
	.amendments = { amendments_intel, amendments_ice_lake, amendments_two_fma512 },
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
