#include "cli/view/samples/cores.h"

#define NEGLIGIBLE_SHARE 0.01
/* There is no model of an efficiency core. This one has their instructions, and about their speed.
 */
#define NEAREST_TO_EFFICIENCY_CORES "skylake"

typedef struct {
	double own;
	double other;
} Split;

static double clock_hz_of(const SessionRow *session, bool efficiency_core)
{
	return efficiency_core && session->efficiency_clock_hz >= 1 ? session->efficiency_clock_hz
								    : session->clock_hz;
}

static bool is_own(const View *view, const SampleRow *sample)
{
	return sample->on_efficiency_core == (view->cores.kind == CORES_EFFICIENCY);
}

double cores_clock_hz(const View *view)
{
	return clock_hz_of(view->session, view->cores.kind == CORES_EFFICIENCY);
}

guint64 cores_weigh(const View *view, const SampleRow *sample)
{
	if (is_own(view, sample) || sample->event != EVENT_CYCLES || view->session->clock_hz < 1)
		return sample->weight;

	double ratio =
		cores_clock_hz(view) / clock_hz_of(view->session, sample->on_efficiency_core);
	return (guint64)MIN((double)sample->weight * ratio, (double)G_MAXINT64);
}

void cores_choose(View *view)
{
	const Profile *profile = view->profile;
	Split time = { 0 };

	view->cores = (CoresView){ CORES_ALL, 0 };
	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);

		if (sample->event == profile->session.event &&
		    view_filter_keeps_sample(view->filter, profile, sample))
			*(is_own(view, sample) ? &time.own : &time.other) +=
				(double)cores_weigh(view, sample);
	}
	if (time.other > 0 || profile->session.efficiency_clock_hz > 0)
		view->cores =
			(CoresView){ time.other > time.own ? CORES_EFFICIENCY : CORES_PERFORMANCE,
				     MIN(time.own, time.other) / MAX(time.own + time.other, 1) };
}

bool cores_are_mixed(const View *view)
{
	return view->cores.other_share > NEGLIGIBLE_SHARE;
}

static void add_split(Split *sum, Split part)
{
	sum->own += part.own;
	sum->other += part.other;
}

static void charge_site(const Profile *profile, Split *functions, guint site, Split part)
{
	gint function = g_array_index(profile->sites, SiteRow, site).function;

	if (function != NO_INDEX)
		add_split(&functions[function], part);
}

bool *cores_find_blurred(const View *view)
{
	const Profile *profile = view->profile;
	bool *blurred = g_new0(bool, profile->functions->len);

	if (view->cores.kind == CORES_ALL)
		return blurred;

	g_autofree Split *functions = g_new0(Split, profile->functions->len);
	g_autofree Split *frames = g_new0(Split, profile->frames->len + 1);
	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);
		double count = sample->event == profile->session.event ? (double)sample->count : 0;
		Split part = is_own(view, sample) ? (Split){ count, 0 } : (Split){ 0, count };

		charge_site(profile, functions, sample->site, part);
		add_split(&frames[sample->caller], part);
	}
	/* A frame comes after its caller. */
	for (guint number = profile->frames->len; number != NO_FRAME; number--) {
		const FrameRow *frame = view_frame(view, number);

		if (frame->kind == FRAME_CALL)
			charge_site(profile, functions, frame->site, frames[number]);
		add_split(&frames[frame->caller], frames[number]);
	}
	for (guint i = 0; i < profile->functions->len; i++)
		blurred[i] = functions[i].other > NEGLIGIBLE_SHARE * functions[i].own;
	return blurred;
}

const Uarch *cores_uarch(const View *view, bool *is_nearest)
{
	const SessionRow *session = view->session;

	*is_nearest = view->cores.kind == CORES_EFFICIENCY;
	if (*is_nearest)
		return uarch_find(NEAREST_TO_EFFICIENCY_CORES);
	if (!session->cpu_vendor || !*session->cpu_vendor)
		return NULL;
	return uarch_for_cpuid(session->cpu_vendor, session->cpu_family, session->cpu_model,
			       is_nearest);
}
