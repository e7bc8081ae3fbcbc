#include "analyze/advice/register_set.h"

#include "analyze/effects.h"
#include "analyze/model/registers.h"

static RegisterSet set_of(const RegisterList *list)
{
	RegisterSet set = 0;

	for (guint i = 0; i < list->count; i++)
		if (list->registers[i] < REGISTER_CARRY)
			set |= 1ULL << list->registers[i];
	return set;
}

void register_set_find(const Uarch *uarch, const Instruction *instruction, RegisterSet *reads,
		       RegisterSet *writes)
{
	RegisterUse use;

	registers_find(uarch, instruction, &use);
	*reads = instruction_clears(instruction) ? 0 : set_of(&use.inputs) | set_of(&use.address);
	*writes = set_of(&use.outputs);
}
