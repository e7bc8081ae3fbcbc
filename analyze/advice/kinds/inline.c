/* A call to a function so small that the call costs as much as the work. */
#include "analyze/advice/case.h"

#define MAX_CALLEE_INSTRUCTIONS 30

/* NULL unless it is one block that calls nothing. */
static const Function *find_small_callee(const Case *loop, const Value *call)
{
	const Instruction *instruction = call->instruction;
	ElfVaddr target;

	if (!loop->facts->find_function ||
	    instruction->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	    !ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->info, instruction->operands,
						   instruction->address.value, &target.value)))
		return NULL;
	const Function *callee = loop->facts->find_function(target, loop->facts->find_data);
	gint entry = callee ? function_find_block(callee, target) : NO_INDEX;

	if (entry == NO_INDEX || callee->callees->len > 0)
		return NULL;
	const Block *block = function_block(callee, (guint)entry);

	return (block->flags & BLOCK_RETURNS) && block->instruction_count <= MAX_CALLEE_INSTRUCTIONS
		       ? callee
		       : NULL;
}

static bool is_call_overhead(const Instruction *instruction)
{
	ZydisInstructionCategory category = instruction->info.meta.category;

	return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
	       category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP;
}

/* Models the path with the callee's instructions in it, with and without the call's own cost. */
static double gain_of_inlining(const Case *loop, const Value *call, const Function *callee)
{
	const ModelPath *path = &loop->facts->path->code;
	guint before = (guint)(call - loop->body.values) + 1;
	g_autoptr(GArray) joined = g_array_new(FALSE, FALSE, sizeof(Instruction));

	g_array_append_vals(joined, path->instructions, before);
	instruction_decode_block(
		callee, function_block(callee, (guint)function_find_block(callee, callee->entry)),
		joined);
	guint after = joined->len;

	g_array_append_vals(joined, path->instructions + before, path->count - before);
	ModelPath whole = { (const Instruction *)joined->data, joined->len, true };
	g_autofree InstructionScale *scales = g_new(InstructionScale, joined->len);

	for (guint i = 0; i < joined->len; i++) {
		const Value *value = i < before	  ? &loop->body.values[i]
				     : i >= after ? &loop->body.values[i - after + before]
						  : NULL;
		bool goes = is_call_overhead(&whole.instructions[i]) ||
			    (value &&
			     (value->is_copy || (value->is_stack_slot && value->op == OP_MOVE)));

		scales[i] = (InstructionScale){ !goes, !goes };
	}
	return case_gain_between(loop, model_bounds(loop->model, &whole, NULL).overall,
				 model_bounds(loop->model, &whole, scales).overall);
}

void advise_inline(Case *loop)
{
	const Value *call = NULL;

	BODY_FOR_EACH (value, &loop->body) {
		if (value->op != OP_CALL)
			continue;
		/* Another call would still cost what this one does. */
		if (call)
			return;
		call = value;
	}
	const Function *callee = call ? find_small_callee(loop, call) : NULL;

	if (!callee)
		return;
	Advice *advice = case_advise(
		loop, gain_of_inlining(loop, call, callee), call->instruction->address,
		"Each iteration calls %.60s at %s, which does little more than the call costs. Let "
		"the compiler inline it: define it in the same file or a header, or link with "
		"-flto.",
		callee->name, value_place(loop, call).text);

	if (advice)
		advice->covers_callees = true;
}
