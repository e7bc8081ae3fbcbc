#include "cli/view/advice/advice_calls.h"

#include <fnmatch.h>

#include "analyze/advice/build.h"
#include "analyze/origin.h"
#include "cli/view/advice/advice_paging.h"
#include "cli/view/name.h"

/* Of the job's time, and of the loop's. */
#define LEAST_JOB_SHARE 0.02
#define LEAST_LOOP_SHARE 0.15

static const struct {
	const char *kind;
	const char *callees; /* An extended glob. */
	double saved;	     /* The part of the routine's time that the change is taken to save. */
	bool has_vector_version;
	const char *change;
} routines[] = {
	{ "math", "pow?(f)", 0.75, true,
	  "For a small whole power, multiply; for a half, take a square root. Otherwise compute it "
	  "fewer times" },
	{ "math",
	  "@(exp|exp2|expm1|log|log2|log10|log1p|?(a)sin?(h)|?(a)cos?(h)|?(a)tan?(h)|atan2|"
	  "sincos|erf?(c)|cbrt|hypot)?(f)",
	  0.75, true, "Move what repeats out of the loop or into a table" },
	{ "math", "f@(min|max)?(f)", 0.75, false,
	  "If no value is NaN, write it as a comparison, which is one instruction" },
	{ "math", "@(floor|ceil|trunc|rint|nearbyint)?(f)", 0.75, false,
	  "Build for this CPU, or any with SSE4.1, where it is one instruction" },
	{ "math", "round?(f)", 0.75, false,
	  "If halves may round to even, use rint, which is one instruction in a build for this "
	  "CPU" },
	{ "math", "fmod?(f)", 0.75, false,
	  "If the result need not be exact, use x - y * trunc(x / y)" },
	{ "math", "@(rand|random)", 0.75, false,
	  "It takes a lock: give each thread a small generator that inlines, such as xoshiro" },
	{ "allocation",
	  "@(malloc|calloc|realloc|free|operator new*|operator delete*|_Zn[wa]m*|_Zd[la]Pv*)", 1,
	  false, "Keep the memory and use it again, or take it from a pool" },
};

/* For any other routine. What these gain cannot be told, so they need more of the job's time. */
#define LEAST_SHARE_WITHOUT_GAIN 0.10
/* For the input and output of all loops together. */
#define LEAST_IO_SHARE 0.2

static const char *const changes_by_category[CATEGORY_COUNT] = {
	[CATEGORY_PTHREAD] = "Take locks less often: do more work for each, or give each thread "
			     "data of its own.",
	[CATEGORY_MEMORY] = "Allocate less often, and use the memory again.",
	[CATEGORY_STRING] = "Copy, clear and scan less: work in place, swap pointers, and keep "
			    "lengths and keys that do not change.",
	[CATEGORY_IO] = "Read and write less often and in larger pieces, and as binary rather than "
			"as text.",
};

static const struct {
	const char *callees;
	const char *change;
} changes_by_name[] = {
	{ "@(str|wcs)coll*", "It compares by the locale's rules: use strcmp if the order of bytes "
			     "will do, or work out a key once for each string with strxfrm." },
	{ "@(str?(n)?(case)cmp|memcmp|bcmp)",
	  "Compare less: check lengths or hashes first, or keep one copy of each string and "
	  "compare pointers." },
	{ "@(?(__)?(v)s?(n)printf?(_chk)|?(__isoc*_)sscanf|strto@(d|f|?(u)l?(l))|ato[fil])",
	  "Convert between numbers and text less often, or with a routine for just that format." },
	{ "@(?(p)poll|epoll_?(p)wait|?(p)select)",
	  "That is work in the kernel, not the wait itself: batch or pipeline the requests, so "
	  "that each call finds more to do." },
	{ "@(send|recv)?(to|from|msg)",
	  "Each call enters the kernel: send and receive more in each, or batch the requests." },
	{ "__div[sdx]c3", "It divides complex numbers with care for infinities. If there are none, "
			  "build with -fcx-fortran-rules (gcc, or clang from 18)." },
	{ "qsort?(_r)", "It calls a function for each comparison: use a sort that inlines it, or "
			"sort less often." },
};

static const char *find_change(const LibraryCall *call)
{
	for (guint i = 0; i < G_N_ELEMENTS(changes_by_name); i++)
		if (fnmatch(changes_by_name[i].callees, call->callee, FNM_EXTMATCH) == 0)
			return changes_by_name[i].change;
	if (g_str_equal(call->callee, LIBRARY_SYSTEM_CALL))
		return "Enter the kernel less often, and move less data through it.";
	if (call->is_interruption)
		return "The kernel steps in there, mostly for page faults: use memory again rather "
		       "than touch fresh pages, or use huge pages.";
	if (changes_by_category[call->category])
		return changes_by_category[call->category];
	return "The loop's own code matters less than that: call it less often, with more work in "
	       "each call, or use a faster library.";
}

static gint find_routine(const char *callee)
{
	for (guint i = 0; i < G_N_ELEMENTS(routines); i++)
		if (fnmatch(routines[i].callees, callee, FNM_EXTMATCH) == 0)
			return (gint)i;
	return NO_INDEX;
}

static char *describe_routine_change(const LibraryCall *call, gint routine)
{
	Compiler compiler = build_parse(call->caller->code->producer).compiler;
	const char *vector_math =
		compiler == COMPILER_OTHER
			? ", or use a library that works on whole vectors"
			: ", or let the compiler call a vector version: gcc does with -O3 "
			  "-ffast-math -march=native, where the loop vectorizes";

	return g_strconcat(routines[routine].change,
			   routines[routine].has_vector_version ? vector_math : "", ".", NULL);
}

static bool allocates(const LibraryCall *call)
{
	gint routine = call->callee ? find_routine(call->callee) : NO_INDEX;

	return routine != NO_INDEX && g_str_equal(routines[routine].kind, "allocation");
}

static bool matters(const View *view, const LibraryCall *call)
{
	return view_share(view, call->time) >= LEAST_JOB_SHARE &&
	       (double)call->time.weight >= LEAST_LOOP_SHARE * (double)call->loop->total.weight;
}

char *advice_place_of_call(const LibraryCall *call)
{
	g_autofree char *caller = name_bare(call->caller->name);

	return call->line ? g_strdup_printf("at %s:%u", origin_file_name(call->file), call->line)
			  : g_strdup_printf("in %.60s", caller);
}

static char *describe(const View *view, const LibraryCall *call, const char *change)
{
	const LoopView *loop = call->loop;
	g_autofree char *place = advice_place_of_call(call);
	g_autofree char *from = loop->line && loop->line != call->line
					? g_strdup_printf(" from the loop at %s:%u",
							  origin_file_name(loop->file), loop->line)
					: NULL;

	if (allocates(call))
		return g_strdup_printf("Allocating and freeing memory takes %.0f%% of the time, "
				       "most of all %s%s. %s",
				       100 * view_share(view, call->time), place, from ? from : "",
				       change);
	return g_strdup_printf("%.60s takes %.0f%% of the time, called %s%s. %s", call->callee,
			       100 * view_share(view, call->time), place, from ? from : "", change);
}

/* That has advice of its own. */
static bool is_mostly_paging(const LibraryCall *call)
{
	return kernel_time_is_paging(&call->unasked) &&
	       kernel_time_sum(&call->unasked).weight > call->time.weight / 2;
}

static void advise(const View *view, const LibraryCall *call, GArray *tips)
{
	gint routine = find_routine(call->callee);
	double share = view_share(view, call->time);
	double loop_share = view_share(view, call->loop->total);
	Tip tip = { .kind = "library",
		    .loop = call->loop,
		    .file = call->file,
		    .line = call->line,
		    .is_for_callees = true };

	if (routine != NO_INDEX) {
		/* Something of the loop stays, though no sample may have fallen there. */
		double loop_part = MIN(share * routines[routine].saved / loop_share, 0.95);

		tip.kind = routines[routine].kind;
		tip.basis =
			routines[routine].saved < 1 ? GAIN_GUESSED : advice_basis_of_reuse(view);
		tip.gain = 1 / (1 - loop_part);
		tip.saved_share = loop_part * loop_share;
	} else if (share < LEAST_SHARE_WITHOUT_GAIN || is_mostly_paging(call)) {
		return;
	}
	g_autofree char *change = routine != NO_INDEX ? describe_routine_change(call, routine)
						      : g_strdup(find_change(call));

	tip.text = describe(view, call, change);
	g_array_append_val(tips, tip);
}

/* A loop that keeps its memory neither allocates nor frees, so those calls count as one. */
static void advise_on_allocations(const View *view, const LoopView *loop, GArray *tips)
{
	const GPtrArray *calls = view->stacks.library_calls;
	LibraryCall all = { 0 };

	for (guint i = 0; i < calls->len; i++) {
		const LibraryCall *call = g_ptr_array_index(calls, i);

		if (call->loop != loop || !allocates(call))
			continue;
		if (all.callee)
			tally_add(&all.time, call->time);
		else
			all = *call;
	}
	if (all.callee && matters(view, &all))
		advise(view, &all, tips);
}

void advise_on_calls(const View *view, const LoopView *loop, GArray *tips)
{
	const GPtrArray *calls = view->stacks.library_calls;

	if (!calls || view_share(view, loop->total) < LEAST_JOB_SHARE)
		return;
	for (guint i = 0; i < calls->len; i++) {
		const LibraryCall *call = g_ptr_array_index(calls, i);

		if (view_share(view, call->time) < LEAST_JOB_SHARE)
			break;
		if (call->loop == loop && call->callee && !allocates(call) && matters(view, call))
			advise(view, call, tips);
	}
	advise_on_allocations(view, loop, tips);
}

void advise_on_io(const View *view, GArray *tips)
{
	const GPtrArray *calls = view->stacks.library_calls;
	const LibraryCall *most = NULL;
	double share = 0;

	for (guint i = 0; calls && i < calls->len; i++) {
		const LibraryCall *call = g_ptr_array_index(calls, i);

		if (call->category != CATEGORY_IO || !call->callee)
			continue;
		most = most ? most : call;
		share += view_share(view, call->time);
	}
	/* A call with more has advice of its own. */
	if (!most || share < LEAST_IO_SHARE ||
	    (most->loop && view_share(view, most->time) >= LEAST_SHARE_WITHOUT_GAIN))
		return;
	Tip tip = { .kind = "library",
		    .file = most->file,
		    .line = most->line,
		    .text = g_strdup_printf(
			    "Input and output take %.0f%% of the time, most of all %.60s "
			    "in %.60s. %s",
			    100 * share, most->callee, most->caller->name, find_change(most)) };

	g_array_append_val(tips, tip);
}
