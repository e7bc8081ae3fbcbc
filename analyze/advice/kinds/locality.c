/* A loop that streams through more data than the near caches hold. */
#include "analyze/advice/access.h"
#include "analyze/advice/case.h"

void advise_locality(Case *loop)
{
	const Value *value = loop->culprit;

	if (access_pattern(&loop->body, value) > PATTERN_GAPPED)
		return;
	case_advise(loop, case_waiting_gain(loop), value->instruction->address,
		    "The arrays at %s come from beyond the near caches, so faster arithmetic would "
		    "not help. If they are gone over more than once, work in blocks that fit the "
		    "cache, or fuse the loops; otherwise use smaller types.",
		    value_place(loop, value).text);
}
