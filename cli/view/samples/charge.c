#include "cli/view/samples/charge.h"

#include "base/compare.h"
#include "cli/view/samples/cores.h"
#include "cli/view/samples/skid.h"

static gint compare_addresses(gconstpointer a, gconstpointer b)
{
	guint64 left = ((const Charge *)a)->address.value;
	guint64 right = ((const Charge *)b)->address.value;

	return COMPARE(left, right);
}

void charges_merge(GArray *charges)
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

static void add_charge(const SampleView *sample)
{
	Charge charge = { sample->address, sample->self };

	g_array_append_val(sample->function->charges, charge);
}

static gint compare_moves(gconstpointer a, gconstpointer b)
{
	guint64 left = ((const SkidMove *)a)->landed.value;
	guint64 right = ((const SkidMove *)b)->landed.value;

	return COMPARE(left, right);
}

/* Deals a sample row out to the moves from its address, in proportion to the samples that each
 * still lacks. So each move gets its number, and every caller a fair part of it. */
static void move_sample(SampleView sample, GArray *moves, GArray *moved)
{
	const SkidMove *end = (SkidMove *)moves->data + moves->len;
	SkidMove key = { .landed = sample.address };
	guint64 lacking = 0;
	guint first = 0;

	g_array_binary_search(moves, &key, compare_moves, &first);
	SkidMove *move = &g_array_index(moves, SkidMove, first);

	while (move > (SkidMove *)moves->data && compare_moves(move - 1, &key) == 0)
		move--;
	for (const SkidMove *next = move; next < end && compare_moves(next, &key) == 0; next++)
		lacking += next->caused.self.samples;
	for (Tally left = sample.self; left.samples && lacking; move++) {
		guint64 own = move->caused.self.samples;
		guint64 count = ((unsigned __int128)left.samples * own + lacking / 2) / lacking;

		sample.address = move->caused.address;
		sample.self = count == left.samples
				      ? left
				      : (Tally){ count, left.weight / left.samples * count };
		if (count)
			g_array_append_val(moved, sample);
		move->caused.self.samples -= count;
		left.samples -= count;
		left.weight -= sample.self.weight;
		lacking -= own;
	}
}

static void correct_skid(View *view)
{
	g_autoptr(GArray) landed = view->samples;
	g_autoptr(GPtrArray) moves = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (guint i = 0; i < view->function_count; i++) {
		FunctionView *function = &view->all_functions[i];

		g_ptr_array_add(moves, skid_correct(function->code, function->charges));
		g_array_sort(moves->pdata[i], compare_moves);
		g_array_set_size(function->charges, 0);
	}
	view->samples = g_array_sized_new(FALSE, FALSE, sizeof(SampleView), landed->len);
	for (guint i = 0; i < landed->len; i++) {
		const SampleView *sample = &g_array_index(landed, SampleView, i);

		move_sample(*sample, moves->pdata[sample->function - view->all_functions],
			    view->samples);
	}
}

static void sum_charges(View *view)
{
	for (guint i = 0; i < view->samples->len; i++)
		add_charge(&g_array_index(view->samples, SampleView, i));
	for (guint i = 0; i < view->function_count; i++)
		charges_merge(view->all_functions[i].charges);
}

void charge_samples(View *view, ViewFilter filter)
{
	const Profile *profile = view->profile;

	for (guint i = 0; i < profile->samples->len; i++) {
		const SampleRow *row = &g_array_index(profile->samples, SampleRow, i);
		const SiteRow *site = &g_array_index(profile->sites, SiteRow, row->site);
		ThreadView *thread = &view->all_threads[row->thread];
		SampleView sample = { .function = view_function_at(view, site),
				      .address = site->address,
				      .self = { row->count, cores_weigh(view, row) },
				      .thread = row->thread,
				      .caller = row->caller };

		if (row->event != profile->session.event || row->count == 0 ||
		    !view_filter_keeps_sample(filter, profile, row))
			continue;
		tally_add(&view->total, sample.self);
		tally_add(&thread->self, sample.self);
		g_array_append_val(view->samples, sample);
	}
	sum_charges(view);
	if (!profile->session.precise) {
		correct_skid(view);
		sum_charges(view);
	}
}
