/* Odometers found by watching, and the gaps between hits, on made-up hits. */
#include <criterion/criterion.h>

#include "daemon/worker/bursts/gaps.h"
#include "daemon/worker/bursts/scout.h"

#define HITS 40
#define STACK_BYTES 64
#define STACK_ADDRESS 0x7000
#define SLOT 3

typedef void Pose(guint hit, __u64 *registers, guint64 *stack);

static Uneven scout(Pose *pose, guint hits)
{
	g_autofree BurstReport *report =
		g_malloc0(sizeof(*report) + hits * burst_hit_bytes(STACK_BYTES));

	report->stack_bytes = STACK_BYTES;
	for (; report->hit_count < hits; report->hit_count++) {
		BurstHit *hit = (BurstHit *)burst_report_hit(report, report->hit_count);

		hit->registers[REGISTER_RSP] = STACK_ADDRESS;
		pose(report->hit_count, hit->registers, (guint64 *)(hit + 1));
	}
	return scout_find(report);
}

static void pose_noise(guint hit, __u64 *registers, guint64 *stack)
{
	registers[0] = hit * 0x9e3779b97f4a7c15;
	registers[1] = hit % 7;
	registers[2] = hit / 30;
	stack[0] = (guint64)hit << 20;
}

Test(scout, hashes_cycles_rare_counts_and_great_leaps_are_no_odometers)
{
	cr_expect_eq(scout(pose_noise, HITS).direction, 0);
}

static void pose_cursors(guint hit, __u64 *registers, guint64 *stack)
{
	pose_noise(hit, registers, stack);
	registers[REGISTER_RBX] = 5000 - 3 * hit - hit % 2;
	registers[12] = (guint64)hit * hit * hit;
}

Test(scout, the_steadiest_cursor_is_chosen_whichever_way_it_goes)
{
	Uneven found = scout(pose_cursors, HITS);

	cr_expect_eq(found.direction, -1);
	cr_expect(found.at_header.kind == FROM_REGISTER && found.at_header.index == REGISTER_RBX);
	cr_expect_eq(scout(pose_cursors, 5).direction, 0, "a few steps may be chance");
}

/* As V8 keeps a small integer: in the upper half of a slot below the frame pointer. */
static void pose_tagged(guint hit, __u64 *registers, guint64 *stack)
{
	registers[REGISTER_RBP] = STACK_ADDRESS + STACK_BYTES;
	registers[1] = hit;
	stack[SLOT] = (guint64)hit << 32;
}

Test(scout, a_slot_is_preferred_to_a_register_and_is_found_from_the_frame_pointer)
{
	Ingredient place = scout(pose_tagged, HITS).at_header;

	cr_expect(place.kind == FROM_SLOT && place.index == REGISTER_RBP);
	cr_expect_eq(place.offset_bytes, 8 * SLOT + 4 - STACK_BYTES);
}

Test(scout, a_gap_leaves_out_the_traps_at_the_price_that_they_show)
{
	static const guint64 running_us[] = { 10, 17, 29, 36, 48, 55 };
	BurstRequest request = { .point_count = 2, .points = { { 0, 9 }, { 0, 9 } } };
	g_autofree BurstReport *report =
		g_malloc0(sizeof(*report) + G_N_ELEMENTS(running_us) * sizeof(BurstHit));

	report->hit_cost_ns = 9000;
	for (guint i = 0; i < G_N_ELEMENTS(running_us); i++)
		*(BurstHit *)burst_report_hit(report, report->hit_count++) =
			(BurstHit){ .running_ns = running_us[i] * 1000, .point = i % 2 };
	cr_expect_float_eq(gaps_find_ns(&request, report, 0), 5000, 1);
	cr_expect_eq(gaps_find_ns(&request, report, 2), 0);
}
