#include "analyze/metrics/inner_loops.h"

#include "analyze/model/registers.h"

/* By then, most registers have been seen. */
#define MOST_INSTRUCTIONS 256

/* A bit for each general register but RSP, which inner loops leave as they found it. */
static guint bit_of(ZydisRegister name)
{
	int index = name == ZYDIS_REGISTER_RSP ? -1 : registers_renamed(name);

	return index >= 0 && index < REGISTER_VECTOR ? 1U << index : 0;
}

static guint address_bits(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY
		       ? bit_of(operand->mem.base) | bit_of(operand->mem.index)
		       : 0;
}

static guint find_registers(const Instruction *instruction, ZydisOperandActions actions)
{
	guint bits = 0;

	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (operand->actions & actions))
			bits |= bit_of(operand->reg.value);
		else if (actions == ZYDIS_OPERAND_ACTION_MASK_READ)
			bits |= address_bits(operand);
	}
	return bits;
}

static guint find_written(const Function *function, gint loop)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	guint bits = 0;

	for (guint i = 0; i < function->blocks->len && instructions->len < MOST_INSTRUCTIONS; i++) {
		const Block *block = function_block(function, i);

		if (block->loop > loop &&
		    function_loop_contains(function, (guint)loop, block->loop))
			instruction_decode_block(function, block, instructions);
	}
	for (guint i = 0; i < instructions->len; i++)
		bits |= find_registers(&g_array_index(instructions, Instruction, i),
				       ZYDIS_OPERAND_ACTION_MASK_WRITE);
	return bits;
}

/* Whether the path's next block is reached only through an inner loop. */
static bool passes_loop_after(const Function *function, const Path *path, guint step)
{
	const Block *block = function_block(function, path->blocks[step]);

	for (guint i = 0; i < block->successor_count; i++)
		if (function_successor(function, block, i) ==
		    path->blocks[(step + 1) % path->block_count])
			return false;
	return true;
}

/* For each instruction, the registers that hold an inner loop's result before it. The first round
 * carries them past the back edge. */
static guint *follow_results(const Function *function, const Path *path,
			     const Instruction *instructions, guint count)
{
	guint written = find_written(function, function_block(function, path->blocks[0])->loop);
	guint *before = g_new0(guint, count + 1);
	guint results = 0;

	for (guint step = 0, at = 0; step < 2 * path->block_count; step++) {
		const Block *block =
			function_block(function, path->blocks[step % path->block_count]);
		ElfRange range = { block->address, block->size_bytes };

		for (at = step == path->block_count ? 0 : at;
		     at < count && elf_range_contains(range, instructions[at].address); at++) {
			guint outputs =
				find_registers(&instructions[at], ZYDIS_OPERAND_ACTION_MASK_WRITE);

			before[at] = results;
			if (results &
			    find_registers(&instructions[at], ZYDIS_OPERAND_ACTION_MASK_READ))
				results |= outputs;
			else
				results &= ~outputs;
		}
		if (passes_loop_after(function, path, step % path->block_count))
			results |= written;
	}
	return before;
}

void inner_loops_unsettle(const Function *function, const Path *path,
			  const Instruction *instructions, guint count, Streams *streams)
{
	if (!path->inner_loop_count || !streams->access_count)
		return;
	g_autofree guint *results = follow_results(function, path, instructions, count);

	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *access = &streams->accesses[i];
		Stream *stream = &streams->streams[access->stream];

		if (stream->kind != STEP_INDIRECT &&
		    (results[access->instruction] &
		     address_bits(&instructions[access->instruction].operands[access->operand])))
			*stream = (Stream){ STEP_UNKNOWN, 0 };
	}
}
