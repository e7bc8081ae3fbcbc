#include "analyze/counts/doors.h"

/* The only block but the header at which the loop is entered; or NO_INDEX. */
static gint find_other_entrance(const Function *code, guint loop)
{
	gint found = NO_INDEX;

	for (guint i = 0; i < code->blocks->len; i++) {
		const Block *block = function_block(code, i);

		for (guint j = 0;
		     !function_loop_holds_block(code, loop, i) && j < block->successor_count; j++) {
			guint to = function_successor(code, block, j);

			if (!function_loop_holds_block(code, loop, to) ||
			    to == function_loop(code, loop)->header)
				continue;
			if (found != NO_INDEX && found != (gint)to)
				return NO_INDEX;
			found = (gint)to;
		}
	}
	return found;
}

gint doors_find_side(const Function *code, guint loop)
{
	const Loop *own = function_loop(code, loop);
	gint side = own->irreducible ? find_other_entrance(code, loop) : NO_INDEX;

	if (side == NO_INDEX || function_block(code, (guint)side)->loop != (gint)loop)
		return NO_INDEX;
	for (guint i = 0; i < code->blocks->len; i++)
		if (function_loop_holds_block(code, loop, i) &&
		    function_block_leads_to(code, i, (guint)side) &&
		    !function_block_leads_to(code, i, own->header))
			return NO_INDEX;
	return side;
}

static bool is_among(const GArray *edges, guint from, guint to)
{
	for (guint i = 0; edges && i < edges->len; i++)
		if (g_array_index(edges, Edge, i).from == from &&
		    g_array_index(edges, Edge, i).to == to)
			return true;
	return false;
}

bool doors_side_is_open(const Function *code, guint loop, const GArray *avoided)
{
	gint side = doors_find_side(code, loop);

	for (guint i = 0; side != NO_INDEX && i < code->blocks->len; i++)
		if (function_loop_holds_block(code, loop, i) &&
		    function_block_leads_to(code, i, (guint)side) &&
		    !is_among(avoided, i, (guint)side))
			return true;
	return false;
}
