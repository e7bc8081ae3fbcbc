#include "analyze/placement.h"

#include "base/search.h"

/* Each way. It bounds the work in a long block. */
#define MAX_MARKS 16

static const Mark *mark_at(const Function *function, guint index)
{
	return &g_array_index(function->lines, Mark, index);
}

/* Of a Mark's chain, the frame in the same inlined call as `own`, if it has a line. */
static const Location *find_beside(const Function *function, const Mark *mark, const Location *own)
{
	const Location *other = function_location(function, (gint)mark->index);

	while (other && other->caller > own->caller)
		other = function_location(function, other->caller);
	return other && other->caller == own->caller && other->function == own->function &&
			       other->line
		       ? other
		       : NULL;
}

/* From an address in a block to its end, and then back to its start. */
static const Location *search_block(const Function *function, const Block *block, ElfVaddr address,
				    const Location *own)
{
	guint count = function->lines->len;
	guint begun =
		SEARCH_COUNT_WHILE(i, count, mark_at(function, i)->address.value <= address.value);
	guint first = MAX(begun, 1) - 1;
	ElfRange range = { block->address, block->size_bytes };
	const Location *found = NULL;

	for (guint i = first; !found && i < MIN(count, first + MAX_MARKS); i++) {
		if (i > first && !elf_range_contains(range, mark_at(function, i)->address))
			break;
		found = find_beside(function, mark_at(function, i), own);
	}
	for (guint i = first; !found && i > 0 && first - i < MAX_MARKS &&
			      mark_at(function, i)->address.value > range.start.value;
	     i--)
		found = find_beside(function, mark_at(function, i - 1), own);
	return found;
}

static const Location *search_near(const Function *function, ElfVaddr address, const Location *own)
{
	gint index = function_find_block(function, address);

	if (index == NO_INDEX)
		return NULL;

	const Block *block = function_block(function, index);
	const Location *found = search_block(function, block, address, own);
	/* The targets of a jump table have no more claim than each other. */
	for (guint i = 0; !found && i < block->successor_count && block->successor_count <= 2;
	     i++) {
		const Block *next =
			function_block(function, function_successor(function, block, i));

		found = search_block(function, next, next->address, own);
	}
	return found;
}

static const Location *find_recorded(const Function *function, ElfVaddr address)
{
	return function_location(function, function_find_location(function, address));
}

const Location *placement_find(const Function *function, ElfVaddr address)
{
	const Location *recorded = find_recorded(function, address);

	for (const Location *own = recorded; own; own = function_location(function, own->caller)) {
		const Location *found = own->line ? own : search_near(function, address, own);

		if (found)
			return found;
	}
	return recorded;
}

bool placement_is_inferred(const Function *function, ElfVaddr address)
{
	const Location *recorded = find_recorded(function, address);

	return recorded && !recorded->line && placement_find(function, address) != recorded;
}
