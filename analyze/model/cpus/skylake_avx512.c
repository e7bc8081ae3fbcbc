/* Intel Skylake server, with two 512-bit FMA units.
 * Published figures; not measured. */
#include "analyze/model/cpus/skylake.h"

const Uarch uarch_skylake_avx512 = {
	.name = "skylake-avx512",
	.aliases = "skx x86-64-v4",
	.display_name = "Skylake server",
	.cpuids = { { 6, 0x55, 0x55 } },
	.table = &table_skylake_avx512,
	.vector_bits = 512,
	SKYLAKE_PIPELINE,
};
