/* cli/view/view.h
 *
 * The figures derived from a profile, computed once. Every renderer reads these and computes none
 * of its own. They are sums of the time event's samples, and they add up: a function's time is its
 * instructions' and its blocks', and a loop's is its blocks'.
 */
#pragma once

#include "analyze/counts/estimate.h"
#include "analyze/model/uarch.h"
#include "base/compare.h"
#include "cli/view/samples/filter.h"
#include "store/profile.h"

typedef struct {
	guint64 samples;
	guint64 weight;
} Tally;

static inline void tally_add(Tally *sum, Tally part)
{
	sum->samples += part.samples;
	sum->weight += part.weight;
}

/* Orders the heavier one first. */
static inline gint tally_compare(Tally a, Tally b)
{
	return COMPARE(b.weight, a.weight);
}

typedef struct {
	const ModuleRow *row;
	const char *name; /* The path's last part. */
	Tally self;
	gint noted_category; /* For category_of alone. */
} ModuleView;

typedef struct {
	const ThreadRow *row;
	Tally self;
} ThreadView;

/* The time of one instruction. */
typedef struct {
	ElfVaddr address;
	Tally self;
} Charge;

typedef struct FunctionView FunctionView;
typedef struct LoopView LoopView;
typedef struct Analyses Analyses;

/* Each module also has one that holds its samples in no function; that one's `code` is empty. */
struct FunctionView {
	const Function *code;
	bool known;
	const char *name;
	const ModuleView *module;
	Tally self;
	Tally total;	    /* With its callees. A sample counts once, however deep a recursion. */
	GArray *call_sites; /* Charge, by address: `total` less `self`, by the last call out of it.
			     */
	GArray *charges;    /* Charge, by address, of the instructions that have time. */
	LoopView *loops;    /* One for each of code->loops. */
	Measure calls;
	Tally instructions;  /* The PMU's samples of them in `self`, here and below. */
	gint noted_category; /* For category_of alone. */
};

struct LoopView {
	guint id; /* From 1, by self time over all threads, whatever the filter. */
	const FunctionView *function;
	const Loop *loop;
	LoopView *parent;
	guint depth; /* 0 without a parent. */
	LoopLevel level;
	ElfVaddr address; /* The header block's. */
	const char *file; /* Of the statement; NULL and 0 if unknown, as are the lines it spans. */
	guint line;
	guint first_line;
	guint last_line;
	Tally self;
	Tally nest;
	Tally total; /* The nest with its callees. */
	Tally instructions;
	LoopCounts counts;
	Measure cycles_per_iteration; /* Of `nest`: with inner loops, without callees. */
};

typedef struct {
	const FunctionView *function;
	const Block *block;
	const LoopView *loop; /* NULL outside loops. */
	Measure executions;
	Tally instructions;
	Tally self;
} BlockView;

/* Samples with one thread, stack and instruction, that being the one charged with their time. */
typedef struct {
	FunctionView *function;
	ElfVaddr address;
	Tally self;
	guint thread;
	guint caller;  /* A frame of the profile, or NO_FRAME. */
	bool reenters; /* Its function is among its callers too. */
} SampleView;

/* How far the samples' call stacks go. Where none was taken, each `total` lacks its callees. */
typedef struct {
	bool taken;
	Tally whole;
	Tally cut;
	Tally broken;
	Tally folded;
	Tally none;
	Tally *through_frames;	  /* By frame number: the time of the stacks that hold it. */
	bool *reentering_frames;  /* Likewise: whether its function is among its callers. */
	GPtrArray *library_calls; /* LibraryCall, hottest first, as are the waits. */
	GPtrArray *waits;
} StacksView;

/* A line of the innermost inline frame. */
typedef struct {
	const char *file; /* NULL if unknown. */
	guint line;	  /* 0 for code that has none. */
	Tally self;
	Tally instructions;
} LineView;

/* See cli/view/samples/cores.h. */
typedef struct {
	CoreChoice kind;    /* CORES_ALL where they are all alike. */
	double other_share; /* Of the time, on the other kind. */
} CoresView;

typedef struct {
	Profile *profile;
	const SessionRow *session;
	ViewFilter filter;
	CoresView cores;
	bool running;
	bool is_static;	       /* Of a binary that was not run: it lists every function and loop. */
	const Uarch *uarch;    /* The core that is modelled; NULL off x86-64. */
	bool uarch_is_nearest; /* The profile's CPU has no model of its own. */
	Analyses *analyses;    /* See cli/view/analysis.h. */

	Tally total;
	Tally in_loops;		  /* But for those of OpenMP and MPI, which spin while they wait. */
	Tally in_innermost_loops; /* Single loops too. */

	Tally on_inferred_lines; /* See analyze/placement.h. */

	GArray *samples; /* SampleView. */
	StacksView stacks;

	/* Those that have time, if only in `total`, hottest first by `self`. */
	GPtrArray *modules;   /* ModuleView. */
	GPtrArray *threads;   /* ThreadView. */
	GPtrArray *functions; /* FunctionView. */
	GPtrArray *loops;     /* LoopView. */
	GPtrArray *blocks;    /* BlockView. */
	GPtrArray *lines;     /* LineView. */

	/* All of them, by the profile's ids; the modules' unknown functions follow the others. */
	ModuleView *all_modules;
	ThreadView *all_threads;
	FunctionView *all_functions;
	guint function_count;
	Function *no_code;
	Estimate *estimate; /* See cli/view/counts.h. */
} View;

/* Takes the profile. */
View *view_create(Profile *profile, ViewFilter filter);
/* The same for a profile that has functions and no samples. */
View *view_create_static(Profile *profile, guint first_loop_id);
void view_destroy(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_destroy)

/* False for exact counts, whose samples are instructions executed. */
static inline bool view_is_timed(const View *view)
{
	return view->session->event != EVENT_INSTRUCTIONS;
}

/* A fraction of the total weight, 0 to 1. */
double view_share(const View *view, Tally tally);
/* The CPU time that samples stand for. */
double view_seconds(const View *view, Tally tally);
guint64 view_nanoseconds(const View *view, Tally tally);

FunctionView *view_function_at(const View *view, const SiteRow *site);

/* A frame of the profile, by its number, and the site of one that is a call. */
static inline const FrameRow *view_frame(const View *view, guint frame)
{
	return &g_array_index(view->profile->frames, FrameRow, frame - 1);
}

static inline const SiteRow *view_frame_site(const View *view, const FrameRow *frame)
{
	return &g_array_index(view->profile->sites, SiteRow, frame->site);
}

/* The innermost loop that holds a block or an address, or NULL. */
const LoopView *function_view_loop_of(const FunctionView *function, const Block *block);
LoopView *function_view_loop_at(const FunctionView *function, ElfVaddr address);

/* Single loops too. */
static inline bool loop_view_is_innermost(const LoopView *loop)
{
	return loop->level == LOOP_SINGLE || loop->level == LOOP_INNERMOST;
}

/* Its inner loops, if it has any, take hardly any of its time. */
static inline bool loop_view_works_alone(const LoopView *loop)
{
	return loop_view_is_innermost(loop) || loop->self.weight > loop->nest.weight / 10 * 9;
}

/* The function in whose source it stands, which may have been inlined into `function`. */
const char *loop_view_function_name(const LoopView *loop);

/* "single", "innermost", "in-between" or "outermost". */
const char *loop_level_name(LoopLevel level);
