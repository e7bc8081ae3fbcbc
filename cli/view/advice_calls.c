#include "cli/view/advice_calls.h"

#include <fnmatch.h>

#include "cli/view/name.h"
#include "cli/view/stacks/library.h"

/* Of the job's time, and of the loop's. */
#define LEAST_JOB_SHARE 0.02
#define LEAST_LOOP_SHARE 0.15

static const struct {
	const char *kind;
	const char *callees; /* An extended glob. */
	double saved;	     /* The part of the routine's time that the change is taken to save. */
	const char *change;
} routines[] = {
	{ "math", "pow?(f)", 0.75,
	  "For a small whole power, multiply; for a half, take a square root; or else compute it "
	  "fewer times." },
	{ "math",
	  "@(exp|exp2|expm1|log|log2|log10|log1p|?(a)sin?(h)|?(a)cos?(h)|?(a)tan?(h)|atan2|"
	  "sincos|erf?(c)|cbrt|hypot)?(f)",
	  0.75,
	  "Move what repeats out of the loop or into a table, or let the compiler call a vector "
	  "version: gcc does with -O3 -ffast-math -march=native, where the loop vectorizes." },
	{ "allocation",
	  "@(malloc|calloc|realloc|free|operator new*|operator delete*|_Zn[wa]m*|_Zd[la]Pv*)", 1,
	  "Allocate once before the loop and use the memory again, or take it from a pool." },
};

static void advise(const View *view, const LibraryCall *call, guint routine, GArray *tips)
{
	double share = view_share(view, call->time);
	double saved_share = share * routines[routine].saved;
	/* Something of the loop stays, though no sample may have fallen there. */
	double loop_part = MIN(saved_share / view_share(view, call->loop->total), 0.95);
	g_autofree char *place =
		call->line ? g_strdup_printf("at %s:%u", name_of_file(call->file), call->line)
			   : g_strdup_printf("in %.60s", call->caller->name);
	Tip tip = { .kind = routines[routine].kind,
		    .text = g_strdup_printf("%.60s takes %.0f%% of the time, called %s. %s",
					    call->callee, 100 * share, place,
					    routines[routine].change),
		    .gain = 1 / (1 - loop_part),
		    .saved_share = loop_part * view_share(view, call->loop->total),
		    .loop = call->loop,
		    .file = call->file,
		    .line = call->line };

	g_array_append_val(tips, tip);
}

void advise_on_calls(const View *view, const LoopView *loop, GArray *tips)
{
	const GPtrArray *calls = view->stacks.library_calls;

	for (guint i = 0; calls && i < calls->len; i++) {
		const LibraryCall *call = g_ptr_array_index(calls, i);

		if (view_share(view, call->time) < LEAST_JOB_SHARE)
			return;
		if (call->loop != loop || !call->callee ||
		    (double)call->time.weight < LEAST_LOOP_SHARE * (double)loop->total.weight)
			continue;
		for (guint j = 0; j < G_N_ELEMENTS(routines); j++)
			if (fnmatch(routines[j].callees, call->callee, FNM_EXTMATCH) == 0)
				advise(view, call, j, tips);
	}
}
