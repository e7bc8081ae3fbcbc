/* analyze/model/cpus/znver3.h
 *
 * The members of a Uarch that Zen 3 and Zen 4 share. ST stands for the data paths that limit
 * stores, and XL for the unit that moves data between the 128-bit lanes.
 */
#pragma once

#include "analyze/model/machine.h"

/* clang-format off */
#define ZEN_3_PIPELINE                                                                             \
	.vendor = VENDOR_AMD,                                                                      \
	.ports = { "ALU0", "ALU1", "ALU2", "ALU3", "BR0", "AGU0", "AGU1", "AGU2", "FP0", "FP1",    \
		   "FP2", "FP3", "FP4", "FP5", "ST0", "ST1", "XL0" },                              \
	.parameters = { .issue_width = 6,                                                          \
			.load_latency = 4,                                                         \
			.vector_load_latency = 7,                                                  \
			.scaled_index_delay = 1,                                                   \
			.to_vector_delay = 2,                                                      \
			.bypass_delay = 1,                                                         \
			.forwarding_latency = 5,                                                   \
			.vector_forwarding_latency = 9,                                            \
			.failed_forwarding_latency = 19,                                           \
			.renames_memory = true },                                                  \
	.taken_branches_per_cycle = 1,                                                             \
	.fetch = FETCH_ONE_LINE,                                                                   \
	.retire_width = 8,                                                                         \
	.scheduler_size = 96,                                                                      \
	.vector_scheduler_size = 40,                                                               \
	.vector_queue_size = 88,                                                                   \
	.simple_ports = "ALU0123",                                                                 \
	.taken_branch_ports = "ALU0|BR0",                                                          \
	.early_ports = "ALU0123|BR0|AGU012|FP0123",                                                \
	.load = { "AGU012", "AGU01", "2*AGU01" },                                                  \
	.store = { "AGU012 ST01", "AGU012 ST0 FP45", "AGU012 2*ST0 2*FP45" },                      \
	.paces = { .integer_load = 0.45F, .float_load = 0.45F, .load_128 = 0.45F,                  \
		   .integer_store = 0.4F },                                                        \
	.locked_cycles = 7,                                                                        \
	.eliminates_integer_moves = true
/* clang-format on */
