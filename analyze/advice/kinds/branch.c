/* A branch on data that the CPU guesses badly. */
#include "analyze/advice/case.h"

/* Without the branch, each iteration does the work of both sides. */
#define BOTH_SIDES 1.5
/* A wrong guess costs some 18 cycles, and even a random branch is guessed right half the time. */
#define MOST_CYCLES_PER_BRANCH 9
/* To turn a condition into a number, widen that, and add it to an index. */
#define STEP_CYCLES 3
/* How far back the inputs of a condition are followed. */
#define MAX_DEPTH 4
/* Of a loop's time, just after its branches, to blame them where they are not the limit. */
#define LEAST_MIXED_SHARE 0.25

/* The cost of a wrong guess shows at the starts of blocks, so the other instructions' time is that
 * of plain work. */
static double gap_by_samples(const Case *loop)
{
	const Body *body = &loop->body;
	double quiet_share = 1 - body->share;
	guint quiet_count = 0;
	guint branches = 0;

	BODY_FOR_EACH (value, body) {
		branches += value_is_conditional_branch(value) && value->is_data;
		if (case_block_of(loop, value)->address.value == value->instruction->address.value)
			continue;
		quiet_share += value->share;
		quiet_count++;
	}
	return MIN((double)quiet_count / body->count / MAX(quiet_share, 0.01),
		   1 + MOST_CYCLES_PER_BRANCH * branches / MAX(case_predicted_cycles(loop), 1));
}

static double find_gain(Case *loop)
{
	if (loop->limit == LIMIT_BRANCHES && loop->gap > 0)
		return loop->gap / BOTH_SIDES;
	loop->basis = GAIN_GUESSED;
	/* Where branches are one cause among others, only the time just after them goes. */
	return loop->limit == LIMIT_BRANCHES ? gap_by_samples(loop) / BOTH_SIDES
					     : 1 / (1 - loop->spots[SPOT_BRANCH].share);
}

static gint find_instruction(const PathAnalysis *path, const Value *value)
{
	for (guint i = 0; i < path->code.count; i++)
		if (path->code.instructions[i].address.value == value->instruction->address.value)
			return (gint)i;
	return NO_INDEX;
}

static bool steps_alike(const PathAnalysis *path, const Value *load)
{
	const Streams *streams = path->streams;
	gint index = find_instruction(path, load);

	for (guint i = 0; i < streams->access_count; i++)
		if ((gint)streams->accesses[i].instruction == index)
			return streams->streams[streams->accesses[i].stream].step_bytes ==
			       load->stream->step_bytes;
	return false;
}

/* Whether it depends on the way of the branch how far a load moves on. */
static bool is_steered(const Case *loop, const Value *load, const Value *branch)
{
	for (guint i = 0; value_moves(load) && i < loop->facts->path_count; i++)
		if (find_instruction(loop->facts->paths[i], branch) != NO_INDEX &&
		    !steps_alike(loop->facts->paths[i], load))
			return true;
	return false;
}

/* The cycles from the address of a load that the branch steers to this value; 0 if there is none.
 */
static guint steered_latency(const Case *loop, const Value *value, const Value *branch, guint depth)
{
	guint most = 0;

	if (is_steered(loop, value, branch))
		return value->cost->latency;
	for (guint i = 0; depth < MAX_DEPTH && i < value->input_count; i++) {
		guint latency = steered_latency(loop, &loop->body.values[value->inputs[i].producer],
						branch, depth + 1);

		most = MAX(most, latency);
	}
	return most ? most + value->cost->latency : 0;
}

/* In a merge, the condition chooses what it reads next. Without the branch, that is a chain. */
static guint chain_without_branch(const Case *loop, ElfVaddr address)
{
	BODY_FOR_EACH (value, &loop->body) {
		guint latency = value->instruction->address.value == address.value
					? steered_latency(loop, value, value, 0)
					: 0;

		if (latency)
			return latency + STEP_CYCLES;
	}
	return 0;
}

static bool stands_out(const Case *loop)
{
	const Spot *spot = &loop->spots[SPOT_BRANCH];

	return loop->limit == LIMIT_BRANCHES || loop->limit == LIMIT_UNEXPLAINED ||
	       spot->share >= MAX(LEAST_MIXED_SHARE, 2.0 * spot->count / loop->body.count);
}

void advise_branch(Case *loop)
{
	if (!stands_out(loop))
		return;
	ElfVaddr branch = loop->spots[SPOT_BRANCH].hottest;
	double gain = find_gain(loop);
	guint chain = chain_without_branch(loop, branch);

	if (chain && loop->limit == LIMIT_BRANCHES)
		gain *= MIN(1, BOTH_SIDES * case_predicted_cycles(loop) / chain);
	/* The cause is plain, even if the price of the cure is not. */
	if (loop->limit == LIMIT_BRANCHES && gain < LEAST_GAIN)
		gain = 0;
	if (case_is_in_header(loop, "stl_algo.h") || case_is_in_header(loop, "sort.h")) {
		case_advise(loop, gain, branch,
			    "The comparison at %s, in the standard library's sort or search, is "
			    "hard to predict. Use a version without branches, such as pdqsort's, "
			    "or a radix sort for numbers.",
			    case_place(loop, branch).text);
		return;
	}
	if (chain) {
		case_advise(
			loop, gain, branch,
			"The condition at %s is hard to predict, and chooses what is read next, "
			"as in a merge. Select the result, and add the condition to the indexes. "
			"Each step then waits for the last, so two merges at once, or one from "
			"both ends, gain more.",
			case_place(loop, branch).text);
		return;
	}
	if (case_guards_call(loop, branch)) {
		case_advise(
			loop, gain, branch,
			"The condition at %s is hard to predict, and a call depends on it, so it "
			"cannot become a select. Find the items that pass first, with a routine "
			"such as memchr or a loop that lists them, or test more at once so that "
			"fewer do.",
			case_place(loop, branch).text);
		return;
	}
	case_advise(loop, gain, branch,
		    "The condition at %s is hard to predict. Compute both sides and select the "
		    "result without a branch, or group the data so that like cases come together: "
		    "a first loop can list the items that pass, for a second to work on.",
		    case_place(loop, branch).text);
}
