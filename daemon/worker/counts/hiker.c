#include "daemon/worker/counts/hiker.h"

/* Gaps, as parts of the usual one. The shortest are hardly more than a sample's cost. Close ones
 * show that cost, and must do where links are dear to read. Long ones come last, since they often
 * outlast a run. */
#define LEAST_GAP 0.009
#define CLOSE_GAP 0.045
#define LONG_GAP 0.32
/* While longer walks are cheap, one close gap in so many is enough. */
#define CLOSE_GAPS_FOR_A_WALK 4
/* What any walk may cost, and what is not too much beyond that. */
#define USUAL_WALK_NS 100e3
#define CHEAP_WALK_NS 300e3
#define MOST_LINKS_PER_TIME 2
/* Gaps that mostly outlast a run are still tried once in so many, for the job may change. */
#define RETRY_GAPS 64

static bool is_cheap(const Hiker *hiker, double time)
{
	return hiker->has_walked && time * hiker->cost_ns_per_time <= CHEAP_WALK_NS;
}

bool hiker_would_walk(Hiker *hiker, const Lists *lists, const Pairs *pairs, Gap gap)
{
	double part = gap.time / gap.usual_time;

	if (part < LEAST_GAP || !lists_have_credit(lists) ||
	    (++hiker->offered_count % RETRY_GAPS != 0 && pairs_are_in_vain(pairs, gap)))
		return false;
	if (part > CLOSE_GAP)
		return is_cheap(hiker, gap.time) &&
		       (part <= LONG_GAP || lists_have_spare_credit(lists));
	return lists_have_spare_credit(lists) ||
	       hiker->offered_count % CLOSE_GAPS_FOR_A_WALK == 0 ||
	       !is_cheap(hiker, 2 * CLOSE_GAP * gap.usual_time);
}

bool hiker_can_follow(const LoopReading *before, const LoopReading *now)
{
	return before->counters[0].position.known && now->counters[0].position.known &&
	       now->links.size_bytes > 0;
}

ListWalk hiker_walk(Hiker *hiker, Lists *lists, guint pid, const LoopReading *before,
		    const LoopReading *now, Gap gap)
{
	Trail trail = { pid, now->links, before->counters[0].position.bits,
			now->counters[0].position.bits };
	ListWalk walk = lists_walk(lists, &trail, (guint64)(MOST_LINKS_PER_TIME * gap.time));

	double extra_ns = MAX((double)walk.cost_ns - USUAL_WALK_NS, 0);
	hiker->cost_ns_per_time +=
		(extra_ns / gap.time - hiker->cost_ns_per_time) / (hiker->has_walked ? 4 : 1);
	hiker->has_walked = true;
	return walk;
}
