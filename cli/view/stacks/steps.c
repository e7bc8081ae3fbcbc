#include "cli/view/stacks/steps.h"

#include "analyze/origin.h"

#include <inttypes.h>

/* The inlined calls that lead to a Location, outermost first: a Location within each. */
typedef struct {
	const Location *calls[MAX_FRAME_DEPTH];
	guint count;
} Chain;

static void find_chain(const Function *code, gint index, Chain *chain)
{
	const Location *innermost = function_location(code, index);
	guint count = 0;

	for (const Location *at = innermost;
	     at && at->caller != NO_INDEX && count < MAX_FRAME_DEPTH;
	     at = function_location(code, at->caller))
		count++;
	chain->count = count;
	for (const Location *at = innermost; count > 0; at = function_location(code, at->caller))
		chain->calls[--count] = at;
}

static bool is_same_call(const Location *a, const Location *b)
{
	return a->caller == b->caller && a->function == b->function;
}

/* Appends the inlined calls on the way to a Location that `entered` does not hold yet. Where the
 * two part, the compiler has moved code into a loop of another call, and there it stays. */
static void enter_calls(GArray *steps, const FunctionView *function, gint location, Chain *entered)
{
	Chain chain;
	guint shared = 0;

	find_chain(function->code, location, &chain);
	while (shared < MIN(chain.count, entered->count) &&
	       is_same_call(chain.calls[shared], entered->calls[shared]))
		shared++;
	for (guint i = shared; i < chain.count; i++) {
		const char *name = function_string(function->code, chain.calls[i]->function);
		StackStep step = { STACK_STEP_INLINED, name, function, NULL };

		if (name)
			g_array_append_val(steps, step);
		entered->calls[i] = chain.calls[i];
		entered->count = i + 1;
	}
}

void stack_steps_append(GArray *steps, const FunctionView *function, ElfVaddr address)
{
	g_autoptr(GPtrArray) loops = g_ptr_array_new();
	guint limit = steps->len + MAX_PLACE_STEPS;
	StackStep step = { STACK_STEP_FUNCTION, function->name, function, NULL };
	Chain entered;

	entered.count = 0;
	for (LoopView *loop = function_view_loop_at(function, address); loop; loop = loop->parent)
		g_ptr_array_add(loops, loop);
	g_array_append_val(steps, step);
	for (guint i = loops->len; i-- > 0 && steps->len < limit;) {
		const LoopView *loop = loops->pdata[i];

		step = (StackStep){ STACK_STEP_LOOP, NULL, function, loop };
		enter_calls(steps, function, loop->loop->statement, &entered);
		g_array_append_val(steps, step);
	}
	enter_calls(steps, function, function_find_location(function->code, address), &entered);
	g_array_set_size(steps, MIN(steps->len, limit));
}

const char *stack_steps_mark_name(FrameKind kind)
{
	static const char *const names[] = {
		[FRAME_CUT] = "[cut]",	 [FRAME_BROKEN] = "[broken]", [FRAME_FOLDED] = "[folded]",
		[FRAME_EXEC] = "[exec]", [FRAME_EXIT] = "[exit]",
	};

	return names[kind];
}

char *stack_step_title(const StackStep *step)
{
	const LoopView *loop = step->loop;

	if (!loop)
		return g_strdup(step->name);
	if (loop->line)
		return g_strdup_printf("loop %s:%u", origin_file_name(loop->file), loop->line);
	return g_strdup_printf("loop %s+0x%" PRIx64, loop->function->module->name,
			       loop->address.value);
}
