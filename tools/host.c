#include "tools/host.h"

#include "daemon/machine.h"

const Uarch *host_uarch(bool *is_nearest)
{
	CpuIdentity cpu = machine_cpu_identity();

	return uarch_for_cpuid(cpu.vendor, cpu.family, cpu.model, is_nearest);
}
