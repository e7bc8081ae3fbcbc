#include "cli/view/loop/speed.h"

#include <math.h>

#include "analyze/advice/overlap.h"
#include "cli/view/analysis.h"
#include "cli/view/counts.h"
#include "cli/view/loop/last_pass.h"

/* Below this share of a loop's time, a path does not count. */
#define LEAST_PATH_WEIGHT 0.02
#define MODEL_TOLERANCE 0.03

/* Paths run as often as their rarest block at most. Without counts, all that is known of the mean
 * over the paths is that it lies between their extremes. */
static Measure mean_over_paths(const View *view, const BodyView *body, const double *amounts)
{
	double least = INFINITY;
	double most = 0;
	double by_time = 0;
	double counted = 0;
	double runs = 0;
	double error = 0;

	for (guint i = 0; i < body->path_count; i++) {
		const Path *route = body->paths[i].route;
		Measure rarest = { INFINITY, 0, MEASURE_EXACT };

		by_time += body->paths[i].weight * amounts[i];
		if (body->paths[i].weight < LEAST_PATH_WEIGHT)
			continue;
		least = MIN(least, amounts[i]);
		most = MAX(most, amounts[i]);
		for (guint j = 0; j < route->block_count && measure_is_known(rarest); j++) {
			Measure block = counts_executions(view, body->function, route->blocks[j]);

			rarest = block.value < rarest.value ? block : rarest;
		}
		error = measure_is_known(rarest) ? MAX(error, rarest.error) : INFINITY;
		counted += rarest.value * amounts[i];
		runs += rarest.value;
	}

	double range = by_time > 0 ? MAX(most - by_time, by_time - least) / by_time : 0;
	/* The counts tell the paths apart only if each has a block of its own. */
	if (runs > 0 && error < range && runs < (1 + error) * body->loop->counts.iterations.value)
		return (Measure){ counted / runs, error, body->loop->counts.iterations.source };
	return (Measure){ by_time, range, body->loop->counts.iterations.source };
}

/* The mean amount for an iteration, of which only a share are whole. */
static Measure mix_in(Measure of_whole, Measure share, double of_others)
{
	Measure mean = measure_multiply(of_whole, share);

	mean.value += (1 - share.value) * of_others;
	return mean;
}

static void find_throughput(const View *view, const LoopView *loop, const BodyView *body,
			    const LastPass *last, Speed *speed)
{
	double seconds = view_seconds(view, loop->self);
	Measure pace = measure_scale(loop->counts.iterations, 1e-9 / seconds);
	double flop[PATHS_MAX];
	double bytes[PATHS_MAX];

	for (guint i = 0; i < body->path_count; i++) {
		const Metrics *metrics = &body->paths[i].analysis->metrics;

		flop[i] = metrics->flop;
		bytes[i] = metrics->bytes_loaded + metrics->bytes_stored;
	}
	speed->gflop_per_second = measure_multiply(
		pace, mix_in(mean_over_paths(view, body, flop), last->whole, last->flop));
	speed->gb_per_second = measure_multiply(
		pace, mix_in(mean_over_paths(view, body, bytes), last->whole, last->bytes));
}

Speed speed_of_loop(const View *view, const LoopView *loop)
{
	Speed speed = { .ipc = counts_ipc(view, loop->instructions, loop->self) };

	if (!loop_view_is_innermost(loop) || !measure_is_known(loop->counts.iterations))
		return speed;

	const BodyView *body = view_loop_body(view, loop);
	if (body->path_count == 0)
		return speed;
	LastPass last = last_pass_of_loop(view, loop);
	Measure cycles = measure_divide(loop->cycles_per_iteration, last.whole);

	speed.source_iterations = last.source_iterations;
	find_throughput(view, loop, body, &last, &speed);
	double trips = measure_is_known(loop->counts.trips) ? loop->counts.trips.value : 0;
	double least_cycles = INFINITY;

	speed.bound_cycles = INFINITY;
	for (guint i = 0; i < body->path_count; i++) {
		const Bounds *bounds = &body->paths[i].analysis->prediction->bounds;
		double bound = bounds->overall;

		speed.bound_cycles = MIN(speed.bound_cycles, bound);
		least_cycles =
			MIN(least_cycles,
			    overlap_bound(bounds, overlap_count_runs(view->uarch, bounds, trips,
								     loop->counts.trips_spread)));
		if (body->paths[i].weight >= LEAST_PATH_WEIGHT)
			speed.most_bound_cycles = MAX(speed.most_bound_cycles, bound);
	}
	speed.makes_calls = body->paths[0].analysis->metrics.calls > 0;
	speed.beats_bound = !speed.makes_calls && measure_is_known(cycles) &&
			    body->total_paths <= body->path_count &&
			    cycles.value * (1 + cycles.error + MODEL_TOLERANCE) < least_cycles;
	return speed;
}
