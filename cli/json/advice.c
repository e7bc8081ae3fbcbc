#include "cli/json/advice.h"

#include "cli/json/paths.h"
#include "cli/view/job/summary.h"

static json_t *convert_gain(double gain)
{
	return gain > 0 ? json_from_figure(gain) : json_null();
}

static json_t *convert_tips(const GArray *tips)
{
	json_t *list = json_array();

	for (guint i = 0; i < tips->len; i++) {
		const Tip *tip = &g_array_index(tips, Tip, i);
		json_t *object = json_object();

		json_put(object, "kind", json_string(tip->kind));
		json_put(object, "text", json_from_bytes(tip->text));
		json_put(object, "gain", convert_gain(tip->gain));
		json_put(object, "job_gain", convert_gain(tip_job_gain(tip)));
		json_put(object, "gain_basis", json_from_bytes(tip_basis_name(tip)));
		json_put(object, "loop", json_from_loop_id(tip->loop));
		json_put(object, "file", json_from_bytes(tip->file));
		json_put(object, "line", json_from_nonzero(tip->line));
		json_array_append_new(list, object);
	}
	return list;
}

void json_put_loop_advice(json_t *object, const View *view, const LoopView *loop)
{
	g_autoptr(Diagnosis) diagnosis = view_diagnose(view, loop, DIAGNOSE_ADVICE);
	g_autoptr(GArray) tips = view_loop_tips(view, loop, diagnosis);
	g_autofree char *verdict = g_strconcat("The loop ", diagnosis->verdict, NULL);

	json_put(object, "limit", json_from_bytes(limit_name(diagnosis->limit)));
	json_put(object, "verdict", diagnosis->limit ? json_from_bytes(verdict) : json_null());
	json_put(object, "advice", convert_tips(tips));
}

static json_t *convert_potential(const Summary *summary)
{
	static const char *const names[REWRITE_COUNT] = {
		[REWRITE_NO_SCALAR_INTEGER] = "no_scalar_integer",
		[REWRITE_FLOAT_VECTORIZED] = "fp_vectorized",
		[REWRITE_FULLY_VECTORIZED] = "fully_vectorized",
	};
	json_t *all = json_object();

	for (Rewrite rewrite = 0; rewrite < REWRITE_COUNT; rewrite++) {
		json_t *one = json_object();

		json_put(one, "gain", json_from_figure(summary->potential[rewrite].gain));
		json_put(one, "loops_for_80_percent",
			 json_integer(summary->potential[rewrite].loops_for_most));
		json_put(all, names[rewrite], one);
	}
	return all;
}

static json_t *convert_balance(const Balance *balance)
{
	if (balance->thread_count < 2)
		return json_null();
	json_t *object = json_object();

	json_put(object, "threads", json_integer(balance->thread_count));
	json_put(object, "most_seconds", json_from_figure(balance->most_work_seconds));
	json_put(object, "mean_seconds", json_from_figure(balance->mean_work_seconds));
	json_put(object, "least_seconds", json_from_figure(balance->least_work_seconds));
	json_put(object, "perfect_runtime_gain", json_from_figure(balance->perfect_runtime_gain));
	json_put(object, "perfect_balance_gain", json_from_figure(balance->perfect_balance_gain));
	return object;
}

static json_t *convert_build(const BuildSummary *build)
{
	json_t *object = json_object();

	json_put(object, "level",
		 json_from_bytes(build->hottest.has_options ? build->hottest.level : NULL));
	json_put(object, "without_debug_info", json_from_figure(build->without_debug_info));
	json_put(object, "without_options", json_from_figure(build->without_options));
	json_put(object, "below_o2", json_from_figure(build->below_o2));
	json_put(object, "without_march", json_from_figure(build->without_march));
	json_put(object, "only_sse", json_from_figure(build->only_sse));
	return object;
}

void json_put_summary(json_t *report, const View *view)
{
	Summary summary = summary_of(view);
	g_autoptr(GArray) tips = view_job_tips(view);
	json_t *object = json_object();
	json_t *categories = json_object();

	for (TimeCategory category = 0; category < CATEGORY_COUNT; category++)
		json_put(categories, category_name(category),
			 json_real(summary.categories[category]));
	json_put(object, "categories", categories);
	json_put(object, "in_page_faults", json_real(summary.in_page_faults));
	json_put(object, "in_user_code", json_real(summary.in_user_code));
	json_put(object, "potential", view->uarch ? convert_potential(&summary) : json_null());
	json_put(object, "flow_complexity",
		 view->uarch ? json_from_figure(summary.flow_complexity) : json_null());
	json_put(object, "array_access_efficiency", json_from_figure(summary.access_efficiency));
	json_put(object, "balance", convert_balance(&summary.balance));
	json_put(object, "build", convert_build(&summary.build));
	json_put(report, "summary", object);
	json_put(report, "advice", convert_tips(tips));
}
