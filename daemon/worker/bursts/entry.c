#include "daemon/worker/bursts/entry.h"

#include "analyze/counts/odometers/condition.h"
#include "analyze/counts/routes.h"

bool block_is_optional(const Function *code, guint block)
{
	g_autofree bool *avoided = g_new0(bool, code->blocks->len);

	avoided[block] = true;
	return routes_can_avoid(code, function_block(code, block)->loop, avoided);
}

/* The only block that leads to `target`, those of the loop `apart` aside; or NO_INDEX. */
static gint find_only_predecessor(const Function *code, guint target, gint apart)
{
	gint found = NO_INDEX;

	for (guint i = 0; i < code->blocks->len; i++) {
		const Block *block = function_block(code, i);

		if (block->flags & BLOCK_PADDING ||
		    (apart != NO_INDEX && function_loop_contains(code, (guint)apart, block->loop)))
			continue;
		for (guint j = 0; j < block->successor_count; j++) {
			if (function_successor(code, block, j) != target)
				continue;
			if (found != NO_INDEX)
				return NO_INDEX;
			found = (gint)i;
		}
	}
	return found;
}

gint entry_find_way_in(const Function *code, guint loop)
{
	const Loop *entered = function_loop(code, loop);

	return entered->irreducible ? NO_INDEX
				    : find_only_predecessor(code, entered->header, (gint)loop);
}

/* `next` is the block's successor on the way to the loop. */
static bool describe(const Function *code, guint index, guint next, Entry *entry)
{
	const Block *block = function_block(code, index);
	Instruction last;

	if (!instruction_decode_last(&last, code, block))
		return false;
	*entry = (Entry){ index, last.address, 0, false };
	if (block->successor_count == 1)
		return true;
	entry->guard = last.info.mnemonic;
	entry->enters_by_jump = function_block(code, next)->address.value !=
				block->address.value + block->size_bytes;
	return block->successor_count == 2 && condition_knows_jump(entry->guard);
}

guint entry_list(const Function *code, guint loop, Entry *choices)
{
	gint way_in = entry_find_way_in(code, loop);
	guint count = 0;

	if (way_in == NO_INDEX)
		return 0;
	if (function_block(code, (guint)way_in)->successor_count == 1 &&
	    block_is_optional(code, (guint)way_in)) {
		gint guard = find_only_predecessor(code, (guint)way_in, NO_INDEX);

		if (guard != NO_INDEX &&
		    function_block(code, (guint)guard)->loop == function_loop(code, loop)->parent &&
		    !block_is_optional(code, (guint)guard))
			count += describe(code, (guint)guard, (guint)way_in, &choices[count]);
	}
	return count +
	       describe(code, (guint)way_in, function_loop(code, loop)->header, &choices[count]);
}

bool entry_is_taken(const Entry *entry, const BurstHit *hit)
{
	return !entry->guard ||
	       condition_takes_jump(entry->guard, hit->flags) == entry->enters_by_jump;
}
