#include "analyze/metrics/path_analysis.h"

#include "analyze/metrics/inner_loops.h"

static guint64 count_instructions(const Function *function, const Path *path)
{
	guint64 count = 0;

	for (guint i = 0; i < path->block_count; i++)
		count += function_block(function, path->blocks[i])->instruction_count;
	return count;
}

static ModelPath decode(const Function *function, const Path *path, guint count)
{
	GArray *instructions = g_array_sized_new(FALSE, FALSE, sizeof(Instruction), count);
	ModelPath code = { 0 };

	for (guint i = 0; i < path->block_count; i++) {
		const Block *block = function_block(function, path->blocks[i]);

		if (!(block->flags & BLOCK_UNDECODABLE))
			instruction_decode_block(function, block, instructions);
	}
	code.count = instructions->len;
	code.instructions = (Instruction *)g_array_free(instructions, FALSE);
	return code;
}

PathAnalysis *path_analysis_create(const Function *function, const Path *path, bool is_loop,
				   Model *model)
{
	guint64 count = count_instructions(function, path);

	if (count > PATH_MAX_INSTRUCTIONS)
		return NULL;
	PathAnalysis *analysis = g_new0(PathAnalysis, 1);
	ModelPath *code = &analysis->code;

	*code = decode(function, path, count);
	code->is_loop = is_loop;
	analysis->classes = g_new(InstructionClass, code->count);
	instruction_classify_path(code->instructions, code->count, is_loop, analysis->classes);
	analysis->metrics = metrics_count(code->instructions, analysis->classes, code->count);
	if (!model)
		return analysis;
	analysis->prediction = model_predict(model, code);
	if (is_loop) {
		analysis->streams = code->count ? g_steal_pointer(&analysis->prediction->streams)
						: streams_create(NULL, 0);
		inner_loops_unsettle(function, path, code->instructions, code->count,
				     analysis->streams);
		strides_init(&analysis->strides, analysis->streams);
	}
	return analysis;
}

void path_analysis_destroy(PathAnalysis *analysis)
{
	if (!analysis)
		return;
	g_free((Instruction *)analysis->code.instructions);
	g_free(analysis->classes);
	streams_destroy(analysis->streams);
	strides_deinit(&analysis->strides);
	prediction_destroy(analysis->prediction);
	g_free(analysis);
}
