#include "cli/view/loop/recent.h"

#include "base/ids.h"

typedef struct {
	double elapsed_seconds;
	guint64 total_weight;
	Ids *keys;
	GArray *weights; /* guint64, by the number that `keys` gives a loop. */
} Moment;

struct Recent {
	gint64 started_us;
	GQueue moments; /* The oldest first. */
};

static Moment *moment_create(void)
{
	Moment *moment = g_new0(Moment, 1);

	moment->keys = ids_create();
	moment->weights = g_array_new(FALSE, FALSE, sizeof(guint64));
	return moment;
}

static void moment_destroy(gpointer pointer)
{
	Moment *moment = pointer;

	ids_destroy(moment->keys);
	g_array_unref(moment->weights);
	g_free(moment);
}

Recent *recent_create(void)
{
	return g_new0(Recent, 1);
}

void recent_destroy(Recent *recent)
{
	g_queue_clear_full(&recent->moments, moment_destroy);
	g_free(recent);
}

guint64 recent_loop_key(const View *view, const LoopView *loop)
{
	return (guint64)(loop->function - view->all_functions + 1) << 32 |
	       (guint64)(loop - loop->function->loops);
}

const LoopView *recent_find_loop(const View *view, guint64 key)
{
	guint64 function = (key >> 32) - 1;
	guint32 loop = (guint32)key;

	if (function >= view->function_count ||
	    loop >= view->all_functions[function].code->loops->len)
		return NULL;
	return &view->all_functions[function].loops[loop];
}

void recent_add(Recent *recent, const View *view)
{
	Moment *now = moment_create();
	guint id = 0;

	/* Each period of a session that rotates begins from nothing. */
	if (recent->started_us != view->session->started_us) {
		g_queue_clear_full(&recent->moments, moment_destroy);
		recent->started_us = view->session->started_us;
		if (view->session->elapsed_seconds <= RECENT_SECONDS)
			g_queue_push_tail(&recent->moments, moment_create());
	}
	now->elapsed_seconds = view->session->elapsed_seconds;
	now->total_weight = view->total.weight;
	for (guint i = 0; i < view->loops->len; i++) {
		const LoopView *loop = g_ptr_array_index(view->loops, i);

		ids_add(now->keys, recent_loop_key(view, loop), 0, &id);
		g_array_append_val(now->weights, loop->self.weight);
	}
	g_queue_push_tail(&recent->moments, now);
	while (recent->moments.length > 2 && recent_seconds(recent) > RECENT_SECONDS + 0.5)
		moment_destroy(g_queue_pop_head(&recent->moments));
}

double recent_seconds(const Recent *recent)
{
	const Moment *then = recent->moments.head->data;
	const Moment *now = recent->moments.tail->data;

	return MAX(now->elapsed_seconds - then->elapsed_seconds, 0);
}

double recent_share(const Recent *recent, const View *view, const LoopView *loop)
{
	const Moment *then = recent->moments.head->data;
	gint id = ids_find(then->keys, recent_loop_key(view, loop), 0);
	guint64 before = id < 0 ? 0 : g_array_index(then->weights, guint64, id);

	if (loop->self.weight <= before || view->total.weight <= then->total_weight)
		return 0;
	/* Samples in a function that had not yet been read come to their loop late. */
	return MIN((double)(loop->self.weight - before) /
			   (double)(view->total.weight - then->total_weight),
		   1);
}
