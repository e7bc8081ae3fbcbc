#include "daemon/worker/counts/hiker.h"

/* A list is walked between samples that are this close, as a part of the usual gap. */
#define CLOSEST_GAP 0.045
/* With credit to spare, also between these, and those that are likely to take so few steps. */
#define CLOSE_GAP 0.16
#define FEW_STEPS 2000
#define GAPS_BEFORE_LONG_WALKS 600
#define MOST_LINKS_PER_TIME 2
/* Gaps that mostly outlast a run are still tried once in so many, for the job may change. */
#define RETRY_GAPS 64

bool hiker_would_walk(Hiker *hiker, const Lists *lists, const Pairs *pairs, Gap gap)
{
	if (++hiker->offered_count % RETRY_GAPS != 0 && pairs_are_in_vain(pairs, gap))
		return false;
	if (gap.time <= CLOSEST_GAP * gap.usual_time)
		return lists_have_credit(lists);
	if (!lists_have_spare_credit(lists))
		return false;
	return gap.time <= CLOSE_GAP * gap.usual_time ||
	       (hiker->offered_count > GAPS_BEFORE_LONG_WALKS &&
		gap.time * hiker->steps_per_time <= FEW_STEPS);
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

	hiker->steps_per_time =
		MAX(hiker->steps_per_time / 2, ((double)walk.steps - FEW_STEPS / 2.0) / gap.time);
	return walk;
}
