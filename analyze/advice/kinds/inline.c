/* A call to a function so small that the call costs as much as the work. */
#include "analyze/advice/case.h"

#define MAX_CALLEE_INSTRUCTIONS 30
/* The least for an iteration with a call, its return and the branch back. */
#define CALL_CYCLES 5.0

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
	const Block *block = callee ? function_block_at(callee, target) : NULL;

	if (!block || callee->callees->len > 0)
		return NULL;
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

static double bound_of(Model *model, const GArray *instructions)
{
	ModelPath path = { (const Instruction *)instructions->data, instructions->len, true };

	return model_bounds(model, &path, NULL).overall;
}

/* Models the path with the callee's instructions in it, with and without the call's own cost. */
static double gain_of_inlining(const Case *loop, const Value *call, const Function *callee)
{
	g_autoptr(GArray) called = g_array_new(FALSE, FALSE, sizeof(Instruction));
	g_autoptr(GArray) inlined = g_array_new(FALSE, FALSE, sizeof(Instruction));

	BODY_FOR_EACH (value, &loop->body) {
		guint first = called->len;

		g_array_append_vals(called, value->instruction, 1);
		if (value == call)
			instruction_decode_block(callee, function_block_at(callee, callee->entry),
						 called);
		if (value->is_copy || (value->is_stack_slot && value->op == OP_MOVE))
			continue;
		for (guint i = first; i < called->len; i++)
			if (!is_call_overhead(&g_array_index(called, Instruction, i)))
				g_array_append_vals(inlined, &g_array_index(called, Instruction, i),
						    1);
	}
	return case_gain_between(loop, MAX(bound_of(loop->model, called), CALL_CYCLES),
				 bound_of(loop->model, inlined));
}

/* The gain is taken to cover all the loop's callees, on its other paths and in inner loops too. */
static bool is_costliest(const Case *loop, const Value *call)
{
	const Instruction *instruction = call->instruction;
	ElfVaddr costliest = loop->facts->costliest_call;

	return !loop->facts->inner_loops_call_most &&
	       (!costliest.value ||
		elf_range_contains((ElfRange){ instruction->address, instruction->info.length },
				   costliest));
}

static const char *describe_means(const Case *loop)
{
	const Build *build = &loop->build;

	if (build->is_rust)
		return ": mark it #[inline], or build with LTO";
	if (build->is_go)
		return "; go build -gcflags=-m=2 says why it does not";
	if (build->is_fortran)
		return ": define it in the same file, or link with -flto";
	return case_takes_options(loop)
		       ? ": define it in the same file or a header, or link with -flto"
		       : "";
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
	const Function *callee =
		call && is_costliest(loop, call) ? find_small_callee(loop, call) : NULL;

	if (!callee)
		return;
	Advice *advice = case_advise(
		loop, gain_of_inlining(loop, call, callee), call->instruction->address,
		"Each iteration calls %.60s at %s, which does little more than the call costs. Let "
		"the compiler inline it%s.",
		callee->name, value_place(loop, call).text, describe_means(loop));

	if (advice)
		advice->covers_callees = true;
}
