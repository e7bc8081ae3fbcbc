/* Walks of lists, in the test's own memory. */
#include "daemon/worker/counts/lists.h"

#include <criterion/criterion.h>
#include <fcntl.h>

#define NODES 5000
#define ANY_PID 1

typedef struct {
	Lists *lists;
	guint64 *nodes; /* A ring, in which each node leads to the one 7 further on. */
} Ring;

static guint64 node_after(const Ring *ring, guint links)
{
	return (guintptr)&ring->nodes[7 * links % NODES];
}

static Ring ring_make(void)
{
	Ring ring = { lists_create(), g_new(guint64, NODES) };

	for (guint i = 0; i < NODES; i++)
		ring.nodes[7 * i % NODES] = node_after(&ring, i + 1);
	lists_take_memory(ring.lists, ANY_PID, open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
	return ring;
}

static void ring_deinit(Ring *ring)
{
	lists_destroy(ring->lists);
	g_free(ring->nodes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ring, ring_deinit)

/* The first node is the ring's end. */
static ListWalk walk(const Ring *ring, guint from, guint to, guint64 most_links)
{
	Links links = { 0, 1, node_after(ring, 0), sizeof(guint64) };

	return lists_walk(ring->lists,
			  &(Trail){ ANY_PID, links, node_after(ring, from), node_after(ring, to) },
			  most_links);
}

Test(lists, the_links_between_two_nodes_are_counted)
{
	g_auto(Ring) ring = ring_make();
	ListWalk walked = walk(&ring, 10, 4000, NODES);

	cr_expect_eq(walked.outcome, WALK_ARRIVED);
	cr_expect_eq(walked.links, 3990);
	cr_expect_not(lists_have_credit(ring.lists));
	cr_expect_gt(lists_take_cost_ns(ring.lists, 0), 0);
}

Test(lists, walks_that_were_paid_for_long_ago_leave_bursts_no_debt)
{
	g_auto(Ring) ring = ring_make();

	walk(&ring, 10, 4000, NODES);
	lists_earn(ring.lists, 1e12);
	cr_expect_eq(lists_take_cost_ns(ring.lists, 100), 100);
}

Test(lists, later_walks_leap_and_count_the_same)
{
	g_auto(Ring) ring = ring_make();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	walk(&ring, 1, NODES - 1, NODES);
	cr_expect_lt(walk(&ring, 1, NODES - 1, NODES).steps, NODES - 2);
	for (guint i = 0; i < 200; i++) {
		guint from = g_rand_int_range(random, 1, NODES);
		guint to = g_rand_int_range(random, (gint)from, NODES);

		cr_assert_eq(walk(&ring, from, to, NODES).links, to - from);
	}
}

/* Such a walk learns a leg just as it comes to one that it knows. */
Test(lists, walks_that_begin_ever_earlier_count_the_same)
{
	g_auto(Ring) ring = ring_make();

	for (guint from = NODES - 10; from > 0; from -= 10)
		cr_assert_eq(walk(&ring, from, NODES - 1, NODES).links, NODES - 1 - from);
}

Test(lists, a_walk_stops_at_the_end_at_its_limit_and_at_a_bad_pointer)
{
	g_auto(Ring) ring = ring_make();

	ring.nodes[14] = 8;
	cr_expect_eq(walk(&ring, 1, 5, NODES).outcome, WALK_PASSED_END);
	cr_expect_eq(walk(&ring, 4000, 10, NODES).outcome, WALK_PASSED_END);
	cr_expect_eq(walk(&ring, 10, 4000, 100).outcome, WALK_PASSED_END);
}

Test(lists, a_list_that_has_changed_is_read_again)
{
	g_auto(Ring) ring = ring_make();

	cr_assert_eq(walk(&ring, 10, 4000, NODES).links, 3990);
	for (guint i = 0; i < NODES; i += 2)
		ring.nodes[7 * i % NODES] = node_after(&ring, i + 2);
	cr_expect_eq(walk(&ring, 20, 4000, NODES).links, 1990);
}
