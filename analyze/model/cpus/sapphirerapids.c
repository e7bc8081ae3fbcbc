/* Intel Sapphire Rapids and Emerald Rapids.
 * Parameters from Intel's optimization manual; not measured. */
#include "analyze/model/machine.h"

const Uarch uarch_sapphirerapids = {
	.name = "sapphirerapids",
	.aliases = "emeraldrapids graniterapids",
	.display_name = "Sapphire Rapids",
	.vendor = VENDOR_INTEL,
	.cpuids = { { 6, 0x8f, 0x8f }, { 6, 0xcf, 0xcf } },
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9", "P10", "P11" },
	.table = &table_sapphirerapids,
	.amendments = { amendments_ice_lake, amendments_golden_cove },
	.parameters = { .issue_width = 6,
			.load_latency = 5,
			.vector_load_latency = 7,
			.forwarding_latency = 5,
			.vector_forwarding_latency = 7,
			.failed_forwarding_latency = 19,
			.renames_memory = true },
	.vector_bits = 512,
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
	.splits_indexed_loads = true,
	.fuses_arithmetic = true,
};
