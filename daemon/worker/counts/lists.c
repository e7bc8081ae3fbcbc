#include "daemon/worker/counts/lists.h"

#include "base/clock.h"
#include "base/ids.h"
#include "daemon/worker/counts/job_memory.h"

/* One node in 256 is a landmark, by its hash. */
#define LANDMARK_BITS 8
#define LONGEST_LEG 4096
#define MAX_LEGS (1 << 16)
/* Of each walk, so many links are read afresh, to see that the list is as it was. */
#define CHECKED_LINKS 4
#define LONGEST_KEPT_NS (30 * NS_PER_SECOND)
/* The process may change so often; each time, all that was kept is lost. */
#define SHORTEST_STAY_NS (10 * NS_PER_SECOND)

#define LONGEST_WALK_NS (15 * NS_PER_SECOND / 1000)
#define STEPS_BETWEEN_LOOKS_AT_CLOCK 1024
#define MOST_CREDIT_NS 2e6

/* The way from one landmark to the next. */
typedef struct {
	guint64 to;
	guint64 links;
} Leg;

struct Lists {
	guint pid;
	JobMemory *memory; /* Or NULL. */
	guint64 taken_ns;
	guint64 kept_since_ns;
	Ids *leg_ids; /* By the first landmark, and the links' base. */
	GArray *legs;

	double credit_ns;
	guint64 cost_ns;
	guint64 untaken_ns;
};

Lists *lists_create(void)
{
	Lists lists = { .leg_ids = ids_create(), .legs = g_array_new(FALSE, FALSE, sizeof(Leg)) };

	return g_memdup2(&lists, sizeof(lists));
}

void lists_destroy(Lists *lists)
{
	g_clear_pointer(&lists->memory, job_memory_destroy);
	ids_destroy(lists->leg_ids);
	g_array_unref(lists->legs);
	g_free(lists);
}

static void forget(Lists *lists)
{
	job_memory_forget(lists->memory);
	ids_clear(lists->leg_ids);
	g_array_set_size(lists->legs, 0);
	lists->kept_since_ns = clock_now_ns();
}

void lists_take_memory(Lists *lists, guint pid, Fd memory)
{
	g_clear_pointer(&lists->memory, job_memory_destroy);
	lists->memory = job_memory_create(memory);
	lists->pid = pid;
	lists->taken_ns = clock_now_ns();
	forget(lists);
}

bool lists_can_read(const Lists *lists, guint pid)
{
	return lists->memory && lists->pid == pid && !job_memory_is_gone(lists->memory);
}

bool lists_want_memory(const Lists *lists, guint pid)
{
	return !lists_can_read(lists, pid) && (!lists_can_read(lists, lists->pid) ||
					       clock_now_ns() > lists->taken_ns + SHORTEST_STAY_NS);
}

typedef struct {
	ProcessAddr address;
	guint64 next;
} Check;

typedef struct {
	Lists *lists;
	Links links;
	guint64 mask;
	guint64 steps;
	guint64 next_check;
	guint check_count;
	Check checks[CHECKED_LINKS];
} Walker;

static bool is_landmark(guint64 node)
{
	return node * 0x9e3779b97f4a7c15 >> (64 - LANDMARK_BITS) == 0;
}

/* False at the list's end. A negative index ends a list as a null pointer does. */
static bool step(Walker *walker, guint64 *node)
{
	const Links *links = &walker->links;
	ProcessAddr address = { links->base + links->factor * *node };

	if (*node == (links->end & walker->mask) ||
	    (links->size_bytes >= 4 && *node > walker->mask / 2) ||
	    !job_memory_read(walker->lists->memory, address, links->size_bytes, node))
		return false;
	if (walker->steps >= walker->next_check) {
		walker->checks[walker->check_count++ % CHECKED_LINKS] = (Check){ address, *node };
		walker->next_check = walker->steps + 1 + walker->steps / 4;
	}
	walker->steps++;
	return true;
}

/* The first landmark from a node on; or, if the list ends sooner, a node that is none. */
static guint64 find_next_landmark(Walker *walker, guint64 node)
{
	for (guint i = 0; i < LONGEST_LEG && !is_landmark(node) && step(walker, &node); i++)
		continue;
	return node;
}

/* One that is not known has no links. */
static Leg find_leg(const Walker *walker, guint64 from)
{
	gint id = ids_find(walker->lists->leg_ids, from, walker->links.base);

	return id < 0 ? (Leg){ 0 } : g_array_index(walker->lists->legs, Leg, id);
}

static void note_leg(Walker *walker, guint64 from, Leg leg)
{
	Lists *lists = walker->lists;
	guint id = 0;

	if (leg.links > 0 && leg.links < LONGEST_LEG && lists->legs->len < MAX_LEGS &&
	    ids_add(lists->leg_ids, from, walker->links.base, &id))
		g_array_append_val(lists->legs, leg);
}

/* It leaps along each leg that it knows, but for the one that holds the goal. */
static ListWalk walk(Walker *walker, guint64 node, guint64 goal, guint64 most_links)
{
	guint64 until_ns = clock_thread_cpu_ns() + LONGEST_WALK_NS;
	guint64 past_goal = 0; /* Its next landmark, once that is needed. */
	Leg behind = { 0 };    /* To the last landmark, from where the walk began. */
	guint64 count = 0;

	while (node != goal) {
		Leg ahead = is_landmark(node) ? find_leg(walker, node) : (Leg){ 0 };

		if (is_landmark(node)) {
			if (behind.links > 0)
				note_leg(walker, behind.to, (Leg){ node, count - behind.links });
			behind = (Leg){ node, count };
		}
		if (count >= most_links)
			return (ListWalk){ WALK_PASSED_END, count, .steps = walker->steps };
		if (ahead.links > 0 && most_links > 1)
			past_goal = past_goal ?: find_next_landmark(walker, goal);
		if (ahead.links > 0 && ahead.to != past_goal && most_links > 1) {
			node = ahead.to;
			count += ahead.links;
			walker->steps++;
		} else if (step(walker, &node)) {
			count++;
		} else {
			return (ListWalk){ WALK_PASSED_END, count, .steps = walker->steps };
		}
		if (walker->steps % STEPS_BETWEEN_LOOKS_AT_CLOCK == 0 &&
		    clock_thread_cpu_ns() > until_ns)
			return (ListWalk){ WALK_TOO_DEAR, count, .steps = walker->steps };
	}
	return (ListWalk){ WALK_ARRIVED, count, .steps = walker->steps };
}

static bool was_up_to_date(const Walker *walker)
{
	for (guint i = 0; i < MIN(walker->check_count, CHECKED_LINKS); i++) {
		guint64 next = 0;

		if (!job_memory_read_afresh(walker->lists->memory, walker->checks[i].address,
					    walker->links.size_bytes, &next) ||
		    next != walker->checks[i].next)
			return false;
	}
	return true;
}

static ListWalk walk_as_it_is(Lists *lists, const Trail *trail, guint64 most_links)
{
	guint64 mask = G_MAXUINT64 >> (64 - 8 * trail->links.size_bytes);
	Walker walker = { lists, trail->links, .mask = mask };

	if (clock_now_ns() > lists->kept_since_ns + LONGEST_KEPT_NS)
		forget(lists);

	ListWalk first = walk(&walker, trail->from & mask, trail->to & mask, most_links);
	if (was_up_to_date(&walker))
		return first;
	forget(lists);
	return walk(&walker, trail->from & mask, trail->to & mask, most_links);
}

ListWalk lists_walk(Lists *lists, const Trail *trail, guint64 most_links)
{
	if (!lists_can_read(lists, trail->pid) || trail->links.size_bytes == 0)
		return (ListWalk){ .outcome = WALK_PASSED_END };

	guint64 before_ns = clock_thread_cpu_ns();
	ListWalk walked = walk_as_it_is(lists, trail, most_links);

	walked.cost_ns = clock_thread_cpu_ns() - before_ns;
	lists->cost_ns += walked.cost_ns;
	lists->untaken_ns += walked.cost_ns;
	lists->credit_ns -= (double)walked.cost_ns;
	return walked;
}

void lists_earn(Lists *lists, double credit_ns)
{
	lists->credit_ns = MIN(lists->credit_ns + credit_ns, MOST_CREDIT_NS);
}

bool lists_have_credit(const Lists *lists)
{
	return lists->credit_ns > 0;
}

bool lists_have_spare_credit(const Lists *lists)
{
	return lists->credit_ns > MOST_CREDIT_NS / 2;
}

guint64 lists_take_cost_ns(Lists *lists, double most_saved_ns)
{
	guint64 cost_ns = MIN(lists->cost_ns, (guint64)(most_saved_ns + MAX(-lists->credit_ns, 0)));

	lists->cost_ns = 0;
	lists->untaken_ns -= cost_ns;
	return cost_ns;
}

guint64 lists_untaken_cost_ns(const Lists *lists)
{
	return lists->untaken_ns;
}
