#include "cli/view/advice/advice_paging.h"

#include "cli/view/advice/advice_calls.h"
#include "cli/view/advice/allocator.h"
#include "cli/view/job/paging.h"

/* Of the job's time. */
#define LEAST_SHARE 0.05
/* Taking a page back costs a quarter of giving it, or more. Less than this part of the faults' time
 * leaves most of the pages with the job. */
#define LEAST_RELEASE_PART 0.08
/* Of the faults' time, in functions for files and for copies, for those to be the cause. */
#define MOST_SHARED_PART 0.2
/* A huge page has to be cleared too. */
#define SAVED_BY_HUGE_PAGES 0.7
/* Of the faults' time, for one place to be worth naming. */
#define LEAST_PLACE_PART 0.15
#define MOST_SAVED_PART 0.95
/* A fresh page also costs the job's own code misses in the caches and the TLB, which no sample
 * tells from its work. They come to between a fiftieth and a fifth of the kernel's time. */
#define WITH_COLD_CACHES 1.07

static double share_of(const View *view, const KernelTime *time)
{
	return view_share(view, kernel_time_sum(time));
}

static void describe_faults(const View *view, const Paging *paging, GString *text)
{
	const LibraryCall *call = paging->faulting;
	g_autofree char *place = advice_place_of_call(call);
	double share = share_of(view, &paging->faults);

	g_string_append_printf(text, "Page faults take %.0f%% of the time, ", 100 * share);
	if (share_of(view, &call->unasked) < LEAST_PLACE_PART * share) {
		g_string_append(text, "in many places");
		return;
	}
	g_string_append(text, "most of all ");
	if (!call->is_interruption)
		g_string_append_printf(text, "in %.60s ", call->callee);
	g_string_append(text, place);
}

static void describe_reuse(const View *view, const Paging *job, GString *text)
{
	g_autofree char *place = advice_place_of_call(job->releasing);
	const Allocator *allocator = allocator_of(view);

	g_string_append_printf(
		text,
		", since the job keeps giving memory back to the kernel (%.60s %s), "
		"which takes %.0f%% more. Allocate the buffers once and use them again",
		job->releasing->callee, place, 100 * share_of(view, &job->releases));
	/* One that is linked in statically looks like the program's own code. */
	if (allocator->keeps_pages &&
	    (job->releasing->category == CATEGORY_MEMORY ||
	     (!allocator->is_default && g_str_equal(job->releasing->callee, "madvise"))))
		g_string_append_printf(text, ", or make %s keep what is freed: run with %s",
				       allocator->name, allocator->keeps_pages);
	g_string_append_c(text, '.');
}

static void describe_first_touch(const View *view, GString *text)
{
	const Allocator *allocator = allocator_of(view);

	g_string_append(text, ", as memory is touched for the first time. Use huge pages: call "
			      "madvise with MADV_HUGEPAGE");
	if (allocator->uses_huge_pages)
		g_string_append_printf(text, ", or have %s do so: run with %s", allocator->name,
				       allocator->uses_huge_pages);
	g_string_append_c(text, '.');
}

/* An allocator gives back the pages of a thread that ends, whatever its settings. */
static double share_in_thread_ends(const View *view)
{
	double most = 0;

	for (guint i = 0; i < view->functions->len; i++) {
		const FunctionView *function = g_ptr_array_index(view->functions, i);

		if (g_str_has_suffix(function->name, "nptl_deallocate_tsd") ||
		    g_str_has_suffix(function->name, "tsd_cleanup"))
			most = MAX(most, view_share(view, function->total));
	}
	return most;
}

void advise_on_paging(const View *view, const LoopView *loop, GArray *tips)
{
	Paging own = paging_of(view, loop);
	double share = share_of(view, &own.faults);

	if (share < LEAST_SHARE)
		return;
	Paging job = loop ? paging_of(view, NULL) : own;
	GString *text = g_string_new(NULL);
	double whole = loop ? view_share(view, loop->total) : 1;
	Tip tip = { .kind = "paging",
		    .basis = GAIN_GUESSED,
		    .loop = loop,
		    .file = own.faulting->file,
		    .line = own.faulting->line,
		    .is_for_callees = true };

	describe_faults(view, &own, text);
	if (view_share(view, own.faults.work[KERNEL_WORK_MAPS_SHARED]) > MOST_SHARED_PART * share) {
		g_string_append(text, ", on mapped files or after a fork. Map a file once and with "
				      "MAP_POPULATE, or read it into a buffer that is used again; "
				      "start fewer processes.");
		share = 0;
	} else if (share_of(view, &job.releases) - share_in_thread_ends(view) >=
		   LEAST_RELEASE_PART * share_of(view, &job.faults)) {
		describe_reuse(view, &job, text);
		share = (share + share_of(view, &own.releases)) * WITH_COLD_CACHES;
	} else {
		describe_first_touch(view, text);
		share *= SAVED_BY_HUGE_PAGES;
	}
	tip.saved_share = MIN(share, MOST_SAVED_PART * whole);
	tip.gain = share <= 0 ? 0 : whole / (whole - tip.saved_share);
	tip.text = g_string_free(text, FALSE);
	g_array_append_val(tips, tip);
}

GainBasis advice_basis_of_reuse(const View *view)
{
	Paging job = paging_of(view, NULL);

	return share_of(view, &job.faults) < LEAST_SHARE ? GAIN_CEILING : GAIN_GUESSED;
}

bool advice_is_mostly_faults(const View *view, const LoopView *loop)
{
	Paging own = paging_of(view, loop);

	return share_of(view, &own.faults) >= MAX(LEAST_SHARE, view_share(view, loop->self));
}
