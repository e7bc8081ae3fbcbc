/* Intel Cascade Lake: Skylake server's pipeline, and its CPUID model too.
 * Published figures; not measured. */
#include "analyze/model/cpus/skylake.h"

const Uarch uarch_cascadelake = {
	.name = "cascadelake",
	.aliases = "cooperlake",
	.display_name = "Cascade Lake",
	.table = &table_skylake_avx512,
	.vector_bits = 512,
	SKYLAKE_PIPELINE,
};
