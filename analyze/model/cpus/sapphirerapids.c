/* Intel Sapphire Rapids and Emerald Rapids.
 * Published figures; not measured. */
#include "analyze/model/cpus/golden_cove.h"

const Uarch uarch_sapphirerapids = {
	.name = "sapphirerapids",
	.aliases = "emeraldrapids graniterapids",
	.display_name = "Sapphire Rapids",
	.cpuids = { { 6, 0x8f, 0x8f }, { 6, 0xcf, 0xcf } },
	.table = &table_sapphirerapids,
	.amendments = { amendments_intel, amendments_ice_lake, amendments_two_fma512,
			amendments_golden_cove },
	.vector_bits = 512,
	GOLDEN_COVE_PIPELINE,
};
