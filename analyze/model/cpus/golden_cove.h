/* analyze/model/cpus/golden_cove.h
 *
 * The members of a Uarch that all cores with Golden Cove's pipeline share.
 */
#pragma once

#include "analyze/model/machine.h"

/* clang-format off */
#define GOLDEN_COVE_PIPELINE                                                                       \
	.vendor = VENDOR_INTEL,                                                                    \
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9", "P10", "P11" },     \
	.parameters = { .issue_width = 6,                                                          \
			.load_latency = 5,                                                         \
			.vector_load_latency = 7,                                                  \
			.forwarding_latency = 5,                                                   \
			.vector_forwarding_latency = 7,                                            \
			.failed_forwarding_latency = 19,                                           \
			.renames_memory = true },                                                  \
	.fetch_width = 8,                                                                          \
	.taken_branches_per_cycle = 2,                                                             \
	.retire_width = 8,                                                                         \
	.reorder_buffer_size = 512,                                                                \
	.scheduler_size = 205,                                                                     \
	.simple_ports = "P0156A",                                                                  \
	.taken_branch_ports = "P06",                                                               \
	.load = { "P23B", "P23B", "P23" },                                                         \
	.store = { "P78 P49", "P78 P49", "P78 2*P49" },                                            \
	.eliminates_integer_moves = true,                                                          \
	.locked_cycles = 18,                                                                       \
	.splits_indexed_loads = true,                                                              \
	.fuses_arithmetic = true
/* clang-format on */
