#include "cli/json/counts.h"

#include "cli/view/loop/speed.h"

static json_t *convert_in_source(Measure measure, const Speed *speed)
{
	return speed->source_iterations
		       ? json_from_measure(measure_scale(measure, speed->source_iterations))
		       : json_null();
}

void json_put_loop_counts(json_t *object, const View *view, const LoopView *loop)
{
	const LoopCounts *counts = &loop->counts;
	Speed speed = speed_of_loop(view, loop);

	json_put(object, "iterations", json_from_measure(counts->iterations));
	json_put(object, "entries", json_from_measure(counts->entries));
	json_put(object, "trips", json_from_measure(counts->trips));
	json_put(object, "trips_spread",
		 counts->trips_spread >= 0 ? json_real(counts->trips_spread) : json_null());
	json_put(object, "cycles_per_iteration", json_from_measure(loop->cycles_per_iteration));
	json_put(object, "source_iterations", convert_in_source(counts->iterations, &speed));
	json_put(object, "source_trips", convert_in_source(counts->trips, &speed));
	json_put(object, "gflop_per_second", json_from_measure(speed.gflop_per_second));
	json_put(object, "gb_per_second", json_from_measure(speed.gb_per_second));
	json_put(object, "ipc", json_from_measure(speed.ipc));
	json_put(object, "beats_bound", json_boolean(speed.beats_bound));
}
