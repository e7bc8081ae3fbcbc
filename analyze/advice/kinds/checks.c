/* Checks of an index against bounds, which never fail and yet set the pace. */
#include "analyze/advice/case.h"

void advise_checks(Case *loop)
{
	const Value *first = NULL;
	guint count = 0;
	bool has_exit = false;

	BODY_FOR_EACH (value, &loop->body) {
		if (!value_is_conditional_branch(value) || !case_can_leave(loop, value))
			continue;
		if (!function_block_is_check(loop->facts->function, case_block_of(loop, value))) {
			has_exit = true;
			continue;
		}
		/* A check of the data cannot be made before the loop, and may be all that it is
		 * for. */
		if (value->is_data)
			continue;
		case_drop(loop, value);
		first = first ? first : value;
		count++;
	}
	/* A loop needs one way out, even if that leads to exit(). */
	if (!first || !has_exit || loop->facts->is_generated)
		return;
	case_advise(
		loop, case_gain(loop), first->instruction->address,
		"Each iteration makes %u check%s of bounds, as at %s. %s.", count,
		count > 1 ? "s" : "", value_place(loop, first).text,
		loop->build.is_rust
			? "Go over the slices with iterators, or cut them to one length before the "
			  "loop"
		: loop->build.is_fortran ? "Build without -fcheck once the code is tested"
					 : "Check the whole range once, before the loop");
}
