#include "cli/view/stacks/totals.h"

#include "cli/view/samples/charge.h"

/* A frame's children and samples are lists through arrays, counted from 1 and ended by 0. */
typedef struct {
	guint first_child;
	guint next_sibling;
	guint first_sample;
	FrameKind end; /* Of the stacks through it: their root's kind, unless they are folded. */

	/* What entering it changed, to be undone on leaving it. */
	guint shadowed;
	LoopView *innermost_loop;
	guint opened_loops;
} Frame;

/* What the path from the root to the current frame holds of one function. */
typedef struct {
	guint last_frame;
	bool *open_loops; /* The loops around an open one are open too. */
} Presence;

typedef struct {
	View *view;
	Frame *frames;
	guint *next_samples;
	Presence *presences;
	Tally *site_calls;
} Walk;

static void tally_subtract(Tally *sum, Tally part)
{
	sum->samples -= part.samples;
	sum->weight -= part.weight;
}

static void link_frames(Walk *walk)
{
	const View *view = walk->view;
	Tally *through = view->stacks.through_frames;
	Frame *frames = walk->frames;

	for (guint i = 0; i < view->samples->len; i++) {
		const SampleView *sample = &g_array_index(view->samples, SampleView, i);

		tally_add(&through[sample->caller], sample->self);
		walk->next_samples[i + 1] = frames[sample->caller].first_sample;
		frames[sample->caller].first_sample = i + 1;
	}
	/* A caller comes before what it calls. */
	for (guint number = view->profile->frames->len; number > NO_FRAME; number--) {
		guint caller = view_frame(view, number)->caller;

		if (through[number].samples == 0)
			continue;
		tally_add(&through[caller], through[number]);
		frames[number].next_sibling = frames[caller].first_child;
		frames[caller].first_child = number;
	}
}

static Presence *presence_of(const Walk *walk, const FunctionView *function)
{
	Presence *presence = &walk->presences[function - walk->view->all_functions];

	if (!presence->open_loops)
		presence->open_loops = g_new0(bool, function->code->loops->len + 1);
	return presence;
}

/* Adds time to a function and a loop nest, where the path has not counted it yet. Returns the
 * number of loops that it was added to. */
static guint add_time(const Walk *walk, FunctionView *function, LoopView *loop, Tally time)
{
	const Presence *presence = presence_of(walk, function);
	guint count = 0;

	if (presence->last_frame == NO_FRAME)
		tally_add(&function->total, time);
	else /* It came back into the function, so the call that left it before gives it up. */
		tally_subtract(
			&walk->site_calls[view_frame(walk->view, presence->last_frame)->site],
			time);
	for (; loop && !presence->open_loops[loop - function->loops]; loop = loop->parent, count++)
		tally_add(&loop->total, time);
	return count;
}

static void set_loops_open(Presence *presence, const Frame *frame, bool open)
{
	const LoopView *loop = frame->innermost_loop;

	for (guint i = 0; i < frame->opened_loops; i++, loop = loop->parent)
		presence->open_loops[loop - loop->function->loops] = open;
}

static Tally *sum_for_end(StacksView *stacks, FrameKind end)
{
	Tally *const sums[] = { [FRAME_CALL] = &stacks->none,	  [FRAME_START] = &stacks->whole,
				[FRAME_CUT] = &stacks->cut,	  [FRAME_BROKEN] = &stacks->broken,
				[FRAME_FOLDED] = &stacks->folded, [FRAME_EXEC] = &stacks->whole,
				[FRAME_EXIT] = &stacks->whole };

	return sums[end];
}

static void add_samples(const Walk *walk, const Frame *frame)
{
	for (guint i = frame->first_sample; i; i = walk->next_samples[i]) {
		SampleView *sample = &g_array_index(walk->view->samples, SampleView, i - 1);

		sample->reenters = presence_of(walk, sample->function)->last_frame != NO_FRAME;
		add_time(walk, sample->function,
			 function_view_loop_at(sample->function, sample->address), sample->self);
		tally_add(sum_for_end(&walk->view->stacks, frame->end), sample->self);
	}
}

static void enter(const Walk *walk, guint number)
{
	const FrameRow *row = view_frame(walk->view, number);
	Frame *frame = &walk->frames[number];

	frame->end = row->kind == FRAME_CALL ? walk->frames[row->caller].end : row->kind;
	if (row->kind == FRAME_CALL) {
		const SiteRow *site = view_frame_site(walk->view, row);
		FunctionView *function = view_function_at(walk->view, site);
		Presence *presence = presence_of(walk, function);
		Tally time = walk->view->stacks.through_frames[number];

		frame->innermost_loop = function_view_loop_at(function, site->address);
		frame->opened_loops = add_time(walk, function, frame->innermost_loop, time);
		frame->shadowed = presence->last_frame;
		presence->last_frame = number;
		walk->view->stacks.reentering_frames[number] = frame->shadowed != NO_FRAME;
		set_loops_open(presence, frame, true);
		tally_add(&walk->site_calls[row->site], time);
	}
	add_samples(walk, frame);
}

static void leave(const Walk *walk, guint number)
{
	const FrameRow *row = view_frame(walk->view, number);

	if (row->kind != FRAME_CALL)
		return;
	Presence *presence =
		presence_of(walk, view_function_at(walk->view, view_frame_site(walk->view, row)));

	presence->last_frame = walk->frames[number].shadowed;
	set_loops_open(presence, &walk->frames[number], false);
}

static void walk_frames(const Walk *walk)
{
	add_samples(walk, &walk->frames[NO_FRAME]);
	for (guint number = NO_FRAME;;) {
		guint child = walk->frames[number].first_child;

		if (child) {
			walk->frames[number].first_child = walk->frames[child].next_sibling;
			enter(walk, child);
			number = child;
		} else if (number == NO_FRAME) {
			return;
		} else {
			leave(walk, number);
			number = view_frame(walk->view, number)->caller;
		}
	}
}

static void list_calls(const Walk *walk)
{
	const View *view = walk->view;

	for (guint i = 0; i < view->profile->sites->len; i++) {
		const SiteRow *site = &g_array_index(view->profile->sites, SiteRow, i);
		Charge call = { site->address, walk->site_calls[i] };

		if (call.self.samples)
			g_array_append_val(view_function_at(view, site)->call_sites, call);
	}
	for (guint i = 0; i < view->function_count; i++)
		charges_merge(view->all_functions[i].call_sites);
}

void totals_sum(View *view)
{
	guint frame_count = view->profile->frames->len + 1;
	g_autofree Frame *frames = g_new0(Frame, frame_count);
	g_autofree guint *next_samples = g_new0(guint, view->samples->len + 1);
	g_autofree Presence *presences = g_new0(Presence, view->function_count);
	g_autofree Tally *site_calls = g_new0(Tally, view->profile->sites->len);
	Walk walk = { view, frames, next_samples, presences, site_calls };

	view->stacks.through_frames = g_new0(Tally, frame_count);
	view->stacks.reentering_frames = g_new0(bool, frame_count);
	link_frames(&walk);
	view->stacks.taken = frames[NO_FRAME].first_child != NO_FRAME;
	walk_frames(&walk);
	list_calls(&walk);
	for (guint i = 0; i < view->function_count; i++)
		g_free(presences[i].open_loops);
}
