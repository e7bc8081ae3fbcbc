/* analyze/model/cpus/icelake.h
 *
 * The members of a Uarch that all cores with Ice Lake's pipeline share.
 */
#pragma once

#include "analyze/model/machine.h"

/* clang-format off */
#define ICE_LAKE_PIPELINE                                                                          \
	.vendor = VENDOR_INTEL,                                                                    \
	.ports = { "P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9" },                   \
	.parameters = { .issue_width = 5,                                                          \
			.load_latency = 5,                                                         \
			.vector_load_latency = 6,                                                  \
			.forwarding_latency = 5,                                                   \
			.vector_forwarding_latency = 6,                                            \
			.failed_forwarding_latency = 19 },                                         \
	.fetch_width = 6,                                                                          \
	.taken_branches_per_cycle = 1,                                                             \
	.retire_width = 8,                                                                         \
	.reorder_buffer_size = 352,                                                                \
	.scheduler_size = 160,                                                                     \
	.simple_ports = "P0156",                                                                   \
	.taken_branch_ports = "P6",                                                                \
	.load = { "P23", "P23", "P23" },                                                           \
	.store = { "P78 P49", "P78 P49", "P78 2*P49" },                                            \
	.locked_cycles = 18,                                                                       \
	.splits_indexed_loads = true,                                                              \
	.fuses_arithmetic = true
/* clang-format on */
