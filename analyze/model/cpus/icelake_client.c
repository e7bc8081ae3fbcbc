/* Intel Ice Lake, Tiger Lake and Rocket Lake, with one 512-bit FMA unit.
 * Published figures; not measured. */
#include "analyze/model/cpus/icelake.h"

/* A fast integer divider, and a simple LEA on any ALU. */
const Amendment amendments_ice_lake[] = {
	{ "?(i)div [bwd]", .latency = 12, .uops = 4, .divider_cycles = 6, .ports = "P1 3*P0156" },
	{ "?(i)div q", .latency = 15, .uops = 4, .divider_cycles = 10, .ports = "P1 3*P0156" },
	{ "lea [dq]a", .ports = "P0156" },
	{ 0 },
};

const Uarch uarch_icelake_client = {
	.name = "icelake-client",
	.aliases = "tigerlake rocketlake",
	.display_name = "Ice Lake",
	.cpuids = { { 6, 0x7d, 0x7e }, { 6, 0x8c, 0x8d }, { 6, 0xa7, 0xa7 } },
	.table = &table_icelake_server,
	.amendments = { amendments_intel, amendments_ice_lake },
	.vector_bits = 512,
	ICE_LAKE_PIPELINE,
};
