#include "analyze/metrics/inner_loops.h"

#include "analyze/effects.h"

/* By then, most registers have been seen. */
#define MOST_INSTRUCTIONS 256

/* RSP is left out, since inner loops leave it as they found it. */
static guint written_by(const Instruction *instruction)
{
	return instruction_writes(instruction) & ~register_general_bit(ZYDIS_REGISTER_RSP);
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
		bits |= written_by(&g_array_index(instructions, Instruction, i));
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
			guint outputs = written_by(&instructions[at]);

			before[at] = results;
			if (results & instruction_reads(&instructions[at]))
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
		     operand_address_registers(
			     &instructions[access->instruction].operands[access->operand])))
			*stream = (Stream){ STEP_UNKNOWN, 0 };
	}
}
