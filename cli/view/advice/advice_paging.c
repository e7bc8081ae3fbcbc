#include "cli/view/advice/advice_paging.h"

#include "cli/view/advice/advice_calls.h"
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
#define MOST_SAVED_PART 0.95

static double share_of(const View *view, const KernelTime *time)
{
	return view_share(view, kernel_time_sum(time));
}

static void describe_faults(const View *view, const Paging *paging, GString *text)
{
	const LibraryCall *call = paging->faulting;
	g_autofree char *place = advice_place_of_call(call);

	g_string_append_printf(text, "Page faults take %.0f%% of the time, most of all ",
			       100 * share_of(view, &paging->faults));
	if (!call->is_interruption)
		g_string_append_printf(text, "in %.60s ", call->callee);
	g_string_append(text, place);
}

static void describe_reuse(const View *view, const Paging *job, GString *text)
{
	g_autofree char *place = advice_place_of_call(job->releasing);

	g_string_append_printf(
		text,
		", since the job keeps giving memory back to the kernel (%.60s %s), "
		"which takes %.0f%% more. Allocate the buffers once and use them again",
		job->releasing->callee, place, 100 * share_of(view, &job->releases));
	g_string_append(text, job->releasing->category == CATEGORY_MEMORY
				      ? ", or make glibc's malloc keep what is freed: run with "
					"MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_MAX_=0."
				      : ".");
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
	} else if (share_of(view, &job.releases) >=
		   LEAST_RELEASE_PART * share_of(view, &job.faults)) {
		describe_reuse(view, &job, text);
		tip.basis = GAIN_CEILING;
		share += share_of(view, &own.releases);
	} else {
		g_string_append(text,
				", as memory is touched for the first time. Use huge pages: "
				"call madvise with MADV_HUGEPAGE or, from glibc 2.35, run with "
				"GLIBC_TUNABLES=glibc.malloc.hugetlb=1.");
		tip.basis = GAIN_GUESSED;
		share *= SAVED_BY_HUGE_PAGES;
	}
	tip.saved_share = MIN(share, MOST_SAVED_PART * whole);
	tip.gain = share <= 0 ? 0 : whole / (whole - tip.saved_share);
	tip.text = g_string_free(text, FALSE);
	g_array_append_val(tips, tip);
}
