#include "cli/view/loop/thread_shares.h"

Tally *thread_shares_of_loop(const View *view, const LoopView *loop)
{
	Tally *times = g_new0(Tally, view->profile->threads->len);

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);

		if (sample->function == loop->function &&
		    function_view_loop_at(sample->function, sample->address) == loop)
			tally_add(&times[sample->thread], sample->self);
	}
	return times;
}

double thread_shares_fraction(const View *view, const Tally *times, const ThreadView *thread)
{
	guint64 weight = times[thread - view->all_threads].weight;

	return weight ? (double)weight / (double)thread->self.weight : 0;
}
