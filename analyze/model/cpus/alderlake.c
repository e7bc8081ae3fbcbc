/* The performance core of Intel Alder Lake and its successors.
 * Published figures; not measured. */
#include "analyze/model/cpus/golden_cove.h"

/* The fast adders feed each other in two cycles, and every ALU does any LEA. */
const Amendment amendments_golden_cove[] = {
	{ "?(v)@(add|sub|addsub)[sp][sd] [xy]*", .latency = 2 },
	{ "lea [dq][ac]", .ports = "P0156A" },
	{ 0 },
};

const Uarch uarch_alderlake = {
	.name = "alderlake",
	.aliases = "raptorlake meteorlake",
	.display_name = "Alder Lake",
	.cpuids = { { 6, 0x97, 0x97 },
		    { 6, 0x9a, 0x9a },
		    { 6, 0xb7, 0xb7 },
		    { 6, 0xba, 0xba },
		    { 6, 0xbf, 0xbf },
		    { 6, 0xaa, 0xac } },
	.table = &table_alderlake,
	.amendments = { amendments_intel, amendments_ice_lake, amendments_golden_cove },
	.vector_bits = 256,
	GOLDEN_COVE_PIPELINE,
};
