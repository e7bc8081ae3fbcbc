#include "cli/view/charge.h"

#include "cli/view/skid.h"

static gint compare_addresses(gconstpointer a, gconstpointer b)
{
	guint64 left = ((const Charge *)a)->address.value;
	guint64 right = ((const Charge *)b)->address.value;

	return (left > right) - (left < right);
}

static void merge_by_address(GArray *charges)
{
	guint count = 0;

	g_array_sort(charges, compare_addresses);
	for (guint i = 0; i < charges->len; i++) {
		Charge charge = g_array_index(charges, Charge, i);
		Charge *last = count ? &g_array_index(charges, Charge, count - 1) : NULL;

		if (last && last->address.value == charge.address.value)
			tally_add(&last->self, charge.self);
		else
			g_array_index(charges, Charge, count++) = charge;
	}
	g_array_set_size(charges, count);
}

static void charge_site(View *view, const SiteRow *site, Tally tally)
{
	Charge charge = { site->address, tally };

	g_array_append_val(view_function_at(view, site)->charges, charge);
}

static void correct_skid(FunctionView *function)
{
	g_autoptr(GArray) landed = function->charges;

	function->charges = skid_correct(function->code, landed);
	merge_by_address(function->charges);
}

void charge_samples(View *view, ViewFilter filter)
{
	const Profile *profile = view->profile;
	g_autofree Tally *sites = g_new0(Tally, profile->sites->len);

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *sample = &g_array_index(profile->samples, SampleRow, i);
		ThreadView *thread = &view->all_threads[sample->thread];
		Tally tally = { sample->count, sample->weight };

		if (sample->event != profile->session.event || sample->count == 0 ||
		    (filter.tid && thread->row->tid != filter.tid))
			continue;
		tally_add(&view->total, tally);
		tally_add(&thread->self, tally);
		tally_add(&sites[sample->site], tally);
	}
	for (guint i = 0; i < profile->sites->len; i++)
		if (sites[i].samples)
			charge_site(view, &g_array_index(profile->sites, SiteRow, i), sites[i]);
	for (guint i = 0; i < view->function_count; i++) {
		merge_by_address(view->all_functions[i].charges);
		if (!profile->session.precise && view->all_functions[i].charges->len)
			correct_skid(&view->all_functions[i]);
	}
}
