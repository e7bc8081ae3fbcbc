/* A loop that waits for addresses which the hardware cannot foresee. */
#include "analyze/advice/access.h"
#include "analyze/advice/case.h"

void advise_indirect(Case *loop)
{
	const Value *value = loop->culprit;

	if (loop->limit != LIMIT_MEMORY && !loop->is_in_doubt)
		return;
	Pattern pattern = access_pattern(&loop->body, value);
	double gain = loop->is_in_doubt ? 0 : case_waiting_gain(loop);

	if (pattern == PATTERN_CHASE &&
	    (case_is_in_header(loop, "stl_tree.h") || case_is_in_header(loop, "__tree")))
		case_advise(loop, gain, value->instruction->address,
			    "The search at %s goes down the tree of a std::map or std::set, one "
			    "node at a time. Use a hash table if the order does not matter, or "
			    "else a sorted vector or a B-tree.",
			    value_place(loop, value).text);
	else if (pattern == PATTERN_CHASE)
		case_advise(loop, gain, value->instruction->address,
			    "The load at %s follows a chain of pointers or indexes, one at a time. "
			    "Keep the items in an array, in the order of their visits, or "
			    "walk several chains at once.",
			    value_place(loop, value).text);
	/* Samples gather on such an access even in a small table, so a doubt is not enough. */
	else if (pattern == PATTERN_INDIRECT && !loop->is_in_doubt)
		case_advise(
			loop, gain, value->instruction->address,
			"The access at %s jumps about in memory. Order the data so that successive "
			"accesses lie close, make it smaller, or prefetch some iterations ahead.",
			value_place(loop, value).text);
}
