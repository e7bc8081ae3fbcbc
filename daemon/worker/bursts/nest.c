#include "daemon/worker/bursts/nest.h"

#include "analyze/counts/routes.h"
#include "daemon/worker/bursts/entry.h"

#define QUIET_LINE_SHARE 0.002

guint64 rung_process_addr(const Rung *rung)
{
	return function_block(rung->code, rung->id.block)->address.value + rung->bias;
}

guint64 rung_return_addr(const Rung *rung)
{
	return rung->caller.address.value + 1 + rung->caller_bias;
}

guint64 rung_find_bare_addr(const Rung *rung)
{
	const Block *block = function_block(rung->code, rung->id.block);
	Instruction last;

	if (block->address.value == rung->code->entry.value ||
	    !instruction_decode_last(&last, rung->code, block))
		return rung_process_addr(rung);
	return last.address.value + rung->bias;
}

/* NULL if the census has not seen it. */
static const Caller *find_caller(const Rung *rung, const Census *census)
{
	const GArray *callers = census_function(census, rung->id.function)->callers;

	for (guint i = 0; i < callers->len; i++) {
		const Caller *caller = &g_array_index(callers, Caller, i);

		if (caller->place.code == rung->caller.code &&
		    caller->place.address.value == rung->caller.address.value)
			return caller;
	}
	return NULL;
}

double rung_find_share_of_call(const Rung *rung, const Census *census)
{
	const Caller *caller = find_caller(rung, census);

	return caller ? caller->time.weight / caller->site_time->weight : 0;
}

bool rung_has_major_caller(const Rung *rung, const Census *census)
{
	const Caller *caller = find_caller(rung, census);

	return caller && census_caller_is_major(census_function(census, rung->id.function), caller);
}

gint rung_loop(const Rung *rung)
{
	return function_block(rung->code, rung->id.block)->loop;
}

bool rung_heads_loop(const Rung *rung)
{
	return rung_loop(rung) != NO_INDEX &&
	       function_loop(rung->code, (guint)rung_loop(rung))->header == rung->id.block;
}

const Region *rung_region(const Rung *rung, const Census *census)
{
	const FunctionCensus *function = census_function(census, rung->id.function);

	return rung_loop(rung) == NO_INDEX ? &function->whole : &function->loops[rung_loop(rung)];
}

bool rung_region_contains(const Rung *rung, ProcessAddr address)
{
	gint block = function_find_block(rung->code, (ElfVaddr){ address.value - rung->bias });

	return block != NO_INDEX &&
	       (rung_loop(rung) == NO_INDEX ||
		function_loop_holds_block(rung->code, (guint)rung_loop(rung), (guint)block));
}

static double count_line_samples(const FunctionCensus *function, guint64 start)
{
	double samples = 0;

	for (guint i = 0; i < function->code->blocks->len; i++) {
		const Block *block = function_block(function->code, i);
		guint64 from = MAX(start, block->address.value);
		guint64 to =
			MIN(start + BURST_LINE_BYTES, block->address.value + block->size_bytes);

		if (from < to)
			samples +=
				function->time[i].samples * (double)(to - from) / block->size_bytes;
	}
	return samples;
}

/* The line may begin or end in a neighbouring function. One of another module that has the same
 * ELF addresses only makes it seem hotter. */
static double find_line_share(const Rung *rung, const Census *census, guint64 process_addr,
			      const Function *apart)
{
	ElfVaddr first = { (process_addr & -(guint64)BURST_LINE_BYTES) - rung->bias };
	ElfVaddr last = { first.value + BURST_LINE_BYTES - 1 };
	bool is_own = function_contains(rung->code, first) && function_contains(rung->code, last);
	double samples =
		count_line_samples(census_function(census, rung->id.function), first.value);

	for (guint id = 0; !is_own && id < census_function_count(census); id++) {
		const FunctionCensus *other = census_function(census, id);

		if (other && id != rung->id.function && other->code != apart &&
		    (function_contains(other->code, first) || function_contains(other->code, last)))
			samples += count_line_samples(other, first.value);
	}
	return MAX(samples - 1, 0) / MAX(rung_region(rung, census)->total.samples, 1);
}

double rung_line_share(const Rung *rung, const Census *census, guint64 process_addr)
{
	return find_line_share(rung, census, process_addr, NULL);
}

double rung_line_share_within(const Rung *rung, const Census *census, guint64 process_addr)
{
	return find_line_share(rung, census, process_addr, rung->caller.code);
}

guint64 rung_find_quiet_addr(const Rung *rung, const Census *census)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	guint64 tried = 0;

	instruction_decode_block(rung->code, function_block(rung->code, rung->id.block),
				 instructions);
	for (guint i = 0; i < instructions->len; i++) {
		guint64 address =
			g_array_index(instructions, Instruction, i).address.value + rung->bias;

		if ((address ^ tried) >= BURST_LINE_BYTES &&
		    rung_line_share(rung, census, address) <= QUIET_LINE_SHARE)
			return address;
		tried = address;
	}
	return 0;
}

ElfRange rung_loop_span(const Rung *rung)
{
	ElfRange span = { { G_MAXUINT64 }, 0 };

	for (guint i = 0; i < rung->code->blocks->len; i++) {
		const Block *block = function_block(rung->code, i);

		if (function_loop_holds_block(rung->code, (guint)rung_loop(rung), i)) {
			span.start.value = MIN(span.start.value, block->address.value);
			span.size_bytes =
				block->address.value + block->size_bytes - span.start.value;
		}
	}
	return span;
}

guint64 nest_find_doorstep(const Nest *nest, guint rung)
{
	for (const Rung *at = &nest->rungs[rung]; at < &nest->rungs[nest->count]; at++) {
		if (rung_loop(at) == NO_INDEX)
			continue;

		gint way_in = entry_find_way_in(at->code, (guint)rung_loop(at));
		return way_in == NO_INDEX
			       ? 0
			       : function_block(at->code, (guint)way_in)->address.value + at->bias;
	}
	return 0;
}

static void add_rung(Nest *nest, Rung *rung, guint block)
{
	const Rung *last = nest->count > 0 ? &nest->rungs[nest->count - 1] : NULL;
	bool is_repeat = last && !last->caller.code && last->id.block == block;

	rung->id.block = block;
	if (nest->count < NEST_MAX_RUNGS && !is_repeat)
		nest->rungs[nest->count++] = *rung;
	rung->tie = TIE_AROUND;
}

/* Has the call's block as a rung of its own, unless the next block around it can stand for it. */
static void add_call(Nest *nest, Rung *rung, Place call)
{
	Rung *callee = &nest->rungs[nest->count - 1];
	bool is_direct = place_calls(call, callee->code);
	bool is_optional = !routes_always_pass(call.code, call.id.block);

	callee->caller = call;
	callee->caller_bias = rung->bias;
	rung->tie = is_direct ? TIE_EQUAL : TIE_MAY_CALL;
	if (is_optional || !is_direct)
		add_rung(nest, rung, call.id.block);
	if (!is_optional)
		rung->tie = TIE_EQUAL;
}

/* A block outside loops that runs once in each call. Some functions begin with a loop's header. */
static gint find_once_a_call(const Function *code)
{
	gint block = function_find_block(code, code->entry);

	if (block == NO_INDEX || function_block(code, (guint)block)->loop == NO_INDEX)
		return block;
	block = NO_INDEX;
	for (guint i = 0; i < code->blocks->len; i++) {
		if (!(function_block(code, i)->flags & (BLOCK_RETURNS | BLOCK_TAIL_CALLS)))
			continue;
		if (block != NO_INDEX || function_block(code, i)->loop != NO_INDEX)
			return NO_INDEX;
		block = (gint)i;
	}
	return block;
}

bool nest_add_frame(Nest *nest, Place place, ProcessAddr address)
{
	const Function *code = place.code;

	if (!code)
		return false;

	Rung rung = { code, place.id, .bias = address.value - place.address.value };
	if (nest->count > 0)
		add_call(nest, &rung, place);
	for (gint loop = function_block(code, place.id.block)->loop; loop != NO_INDEX;
	     loop = function_loop(code, (guint)loop)->parent)
		add_rung(nest, &rung, function_loop(code, (guint)loop)->header);

	gint once = find_once_a_call(code);
	if (once != NO_INDEX)
		add_rung(nest, &rung, (guint)once);
	return once != NO_INDEX && nest->count < NEST_MAX_RUNGS;
}
