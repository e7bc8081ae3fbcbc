/* Intel Ice Lake server. Microcode turns off its elimination of integer moves.
 * Published figures; not measured. */
#include "analyze/model/cpus/icelake.h"

/* LLVM describes the client core, which has no 512-bit FMA unit on port 5. */
const Amendment amendments_two_fma512[] = {
	{ "v@(add|sub|mul|min|max|fmadd*|fmsub*|fnmadd*|fnmsub*)p[sd] zzz", .ports = "P05" },
	{ 0 },
};

const Uarch uarch_icelake_server = {
	.name = "icelake-server",
	.display_name = "Ice Lake server",
	.cpuids = { { 6, 0x6a, 0x6a }, { 6, 0x6c, 0x6c } },
	.table = &table_icelake_server,
	.amendments = { amendments_intel, amendments_ice_lake, amendments_two_fma512 },
	.vector_bits = 512,
	ICE_LAKE_PIPELINE,
};
