#include "daemon/worker/stacks.h"

#include "base/clock.h"
#include "daemon/target/spaces.h"

#define WAITING_LIMIT_BYTES (64 << 20)
#define WAITING_LIMIT_NS (5 * NS_PER_SECOND)

typedef struct {
	SampleRecord *sample;
	GArray *space;
} Waiting;

struct Stacks {
	Unwinder *unwinder;
	StackHandler *handler;
	void *context;
	GQueue waiting;
	gsize waiting_bytes;
};

/* A stack while it is put together. */
typedef struct {
	Stack stack;
	guint sure_count;
	const GArray *space;
} Walk;

static void walk_on(Stacks *stacks, Walk *walk, UnwindState state, StackCopy copy)
{
	Stack *stack = &walk->stack;

	for (stack->end = STACK_CUT; stack->count < MAX_STACK_FRAMES;) {
		bool guessed = false;
		int end = unwinder_step(stacks->unwinder, walk->space, copy, &state, &guessed);

		if (guessed)
			walk->sure_count = MIN(walk->sure_count, stack->count);
		if (end != STACK_GOES_ON) {
			stack->end = end;
			return;
		}
		stack->callers[stack->count++].value = state.address;
	}
}

/* The program learns of a new mapping a moment late, and meanwhile uses the table of the old. */
static bool was_misread(const SampleRecord *sample, const GArray *space, guint64 process_addr)
{
	const Mapping *mapping = space_find(space, (ProcessAddr){ process_addr });

	return sample->space_as_of_ns != 0 && mapping &&
	       mapping->replaced_ns > sample->space_as_of_ns;
}

static void take_programs_walk(Stacks *stacks, Walk *walk, const SampleRecord *sample)
{
	const guint8 *callers = (const guint8 *)(sample + 1) + sample->top_bytes;
	const guint8 *rest = callers + sample->frame_count * sizeof(ProcessAddr);
	Stack *stack = &walk->stack;
	bool misread = was_misread(sample, walk->space, sample->process_addr);

	memcpy(stack->callers, callers, rest - callers);
	for (guint i = 0; i < sample->frame_count && !misread; i++)
		misread = was_misread(sample, walk->space, stack->callers[i].value);
	if (misread) {
		walk_on(stacks, walk, unwinder_first_frame(sample), unwinder_stack_top(sample));
		return;
	}
	stack->count = sample->frame_count;
	stack->end = sample->stack_end;
	walk->sure_count = sample->sure_frames;
	if (stack->end == STACK_NEEDS_TABLE) {
		const UnwindState *state = (const UnwindState *)rest;

		walk_on(stacks, walk, *state, unwinder_stack_rest(sample, state));
	}
}

/* A wrong guess reads stale words as return addresses, and then hardly ever finds the way to the
 * thread's start. So guessed callers are kept only if the walk did, or went on to the limit. */
static void drop_doubtful_callers(Walk *walk)
{
	Stack *stack = &walk->stack;

	for (guint i = 0; i < stack->count; i++) {
		if (!space_find(walk->space, stack->callers[i])) {
			stack->count = i;
			stack->end = STACK_BROKEN;
		}
	}
	if (stack->end != STACK_WHOLE && stack->count < MAX_STACK_FRAMES)
		stack->count = MIN(stack->count, walk->sure_count);
}

/* A thread begins at the end of a system call, with 0 in rax and nothing on its stack. The C
 * library gives no rule for that place, since the parent comes back there too. */
static bool is_newborn(const SampleRecord *sample, const Walk *walk)
{
	const Stack *stack = &walk->stack;

	return sample->has_registers && stack->end != STACK_NOT_TAKEN && walk->sure_count == 0 &&
	       sample->registers[REGISTER_RAX] == 0 &&
	       sample->registers[REGISTER_RCX] == sample->process_addr &&
	       (stack->count == 0 || !space_find(walk->space, stack->callers[0]));
}

/* False if the sample must wait, and may. */
static bool finish(Stacks *stacks, const SampleRecord *sample, GArray *space, bool may_wait)
{
	Walk walk;

	walk.space = space;
	walk.sure_count = MAX_STACK_FRAMES;
	walk.stack.count = 0;
	take_programs_walk(stacks, &walk, sample);
	if (walk.stack.end == STACK_NEEDS_TABLE && may_wait)
		return false;
	if (walk.stack.end == STACK_NEEDS_TABLE)
		walk.stack.end = STACK_CUT;
	if (is_newborn(sample, &walk)) {
		walk.stack.count = 0;
		walk.stack.end = STACK_WHOLE;
	}
	drop_doubtful_callers(&walk);
	stacks->handler(sample, space, &walk.stack, stacks->context);
	return true;
}

static void waiting_destroy(void *pointer)
{
	Waiting *waiting = pointer;

	g_free(waiting->sample);
	g_array_unref(waiting->space);
	g_free(waiting);
}

static void retry_first(Stacks *stacks, bool may_wait)
{
	Waiting *waiting = g_queue_pop_head(&stacks->waiting);

	if (finish(stacks, waiting->sample, waiting->space, may_wait)) {
		stacks->waiting_bytes -= waiting->sample->header.size_bytes;
		waiting_destroy(waiting);
	} else {
		g_queue_push_tail(&stacks->waiting, waiting);
	}
}

static void on_table(void *context)
{
	Stacks *stacks = context;

	for (guint left = stacks->waiting.length; left > 0; left--)
		retry_first(stacks, true);
}

Stacks *stacks_create(const Files *files, ReaderLink *reader, Channel *daemon,
		      StackHandler *handler, void *context)
{
	Stacks *stacks = g_new0(Stacks, 1);

	stacks->unwinder = unwinder_create(files, reader, daemon, on_table, stacks);
	stacks->handler = handler;
	stacks->context = context;
	return stacks;
}

void stacks_destroy(Stacks *stacks)
{
	g_queue_clear_full(&stacks->waiting, waiting_destroy);
	unwinder_destroy(stacks->unwinder);
	g_free(stacks);
}

void stacks_take(Stacks *stacks, const SampleRecord *sample, GArray *space)
{
	if (finish(stacks, sample, space, stacks->waiting_bytes < WAITING_LIMIT_BYTES))
		return;

	Waiting waiting = { g_memdup2(sample, sample->header.size_bytes), g_array_ref(space) };
	g_queue_push_tail(&stacks->waiting, g_memdup2(&waiting, sizeof(waiting)));
	stacks->waiting_bytes += sample->header.size_bytes;
}

void stacks_expire(Stacks *stacks, bool all)
{
	for (const Waiting *first; (first = g_queue_peek_head(&stacks->waiting));) {
		if (!all && clock_now_ns() - first->sample->header.time_ns < WAITING_LIMIT_NS)
			return;
		retry_first(stacks, false);
	}
}

Unwinder *stacks_unwinder(Stacks *stacks)
{
	return stacks->unwinder;
}
