/* Intel Skylake, and the client cores through Comet Lake.
 * Published figures; not measured. */
#include "analyze/model/cpus/skylake.h"

const Uarch uarch_skylake = {
	.name = "skylake",
	.display_name = "Skylake",
	.cpuids = { { 6, 0x4e, 0x4e },
		    { 6, 0x5e, 0x5e },
		    { 6, 0x8e, 0x8e },
		    { 6, 0x9e, 0x9e },
		    { 6, 0xa5, 0xa6 } },
	.table = &table_skylake,
	.vector_bits = 256,
	SKYLAKE_PIPELINE,
};
