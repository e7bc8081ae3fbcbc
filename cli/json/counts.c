#include "cli/json/counts.h"

#include "cli/view/loop/speed.h"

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
	json_put(object, "source_iterations",
		 json_from_measure(measure_multiply(counts->iterations, speed.source_iterations)));
	json_put(object, "source_trips",
		 json_from_measure(measure_multiply(counts->trips, speed.source_iterations)));
	json_put(object, "gflop_per_second", json_from_measure(speed.gflop_per_second));
	json_put(object, "gb_per_second", json_from_measure(speed.gb_per_second));
	json_put(object, "ipc", json_from_measure(speed.ipc));
	json_put(object, "beats_bound", json_boolean(speed.beats_bound));
}
