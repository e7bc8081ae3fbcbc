#include "cli/top/live.h"

#include "cli/view/analysis.h"
#include "store/folder.h"

bool live_init(Live *live, const ViewOptions *options, GError **error)
{
	*live = (Live){ .options = options, .recent = recent_create(), .has_stacks = true };
	live->path = folder_find_profile(options->input, error);
	live->view = live->path ? view_options_open(options, error) : NULL;
	if (!live->view)
		return false;
	if (live->view->uarch) {
		live->model = model_create(live->view->uarch);
		view_borrow_model(live->view, live->model);
	}
	recent_add(live->recent, live->view);
	return true;
}

void live_deinit(Live *live)
{
	g_clear_pointer(&live->view, view_destroy);
	g_clear_pointer(&live->model, model_destroy);
	g_clear_pointer(&live->recent, recent_destroy);
	g_clear_pointer(&live->path, g_free);
	g_clear_error(&live->failure);
}

void live_refresh(Live *live, bool with_stacks)
{
	bool running = folder_profile_is_running(live->path);

	g_clear_error(&live->failure);
	Profile *profile =
		profile_load_again(live->path, live->view->profile, with_stacks, &live->failure);

	if (!profile) {
		live->view->running = running;
		return;
	}
	bool is_nearest = live->view->uarch_is_nearest;

	view_destroy(live->view);
	live->view = view_create(profile, live->options->filter);
	live->has_stacks = with_stacks;
	live->view->running = running && !profile->session.complete && !profile->session.ending;
	if (live->model)
		view_borrow_model(live->view, live->model);
	live->view->uarch_is_nearest = is_nearest;
	recent_add(live->recent, live->view);
}

bool live_may_change(const Live *live)
{
	/* One that has been told to end still has its last commit to make, and one that rotates has
	 * its next period. */
	return live->view->running || folder_profile_is_running(live->path);
}
