/* analyze/model/cpus/haswell.h
 *
 * The members of a Uarch that Haswell and Broadwell share.
 */
#pragma once

#include "analyze/model/machine.h"

/* clang-format off */
#define HASWELL_PIPELINE                                                                           \
	.vendor = VENDOR_INTEL,                                                                    \
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7" },                               \
	.parameters = { .issue_width = 4,                                                          \
			.load_latency = 5,                                                         \
			.vector_load_latency = 6,                                                  \
			.forwarding_latency = 5,                                                   \
			.vector_forwarding_latency = 6,                                            \
			.failed_forwarding_latency = 15 },                                         \
	.fetch_width = 4,                                                                          \
	.taken_branches_per_cycle = 1,                                                             \
	.retire_width = 4,                                                                         \
	.reorder_buffer_size = 192,                                                                \
	.simple_ports = "P0156",                                                                   \
	.taken_branch_ports = "P6",                                                                \
	.load = { "P23", "P23", "P23" },                                                           \
	.store = { "P237 P4", "P237 P4", "P237 P4" },                                              \
	.eliminates_integer_moves = true,                                                          \
	.locked_cycles = 18,                                                                       \
	.splits_indexed_loads = true,                                                              \
	.bit_counts_read_destination = true,                                                       \
	.fuses_arithmetic = true
/* clang-format on */
