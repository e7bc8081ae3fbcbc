#include "cli/view/loop/version.h"

static guint index_of(const LoopView *loop)
{
	return loop - loop->function->loops;
}

/* The hottest path of an innermost loop, or NULL. */
static const PathAnalysis *usual_path(const View *view, const LoopView *loop)
{
	if (!loop_view_is_innermost(loop))
		return NULL;
	const BodyView *body = view_loop_body(view, loop);

	return body->path_count ? body->paths[0].analysis : NULL;
}

static void find_factors(const View *view, const VersionView *version, Factors *factors)
{
	const PathAnalysis *single = NULL;

	for (guint i = 0; i < version->group_count; i++) {
		const LoopView *loop = version->group[i];
		const PathAnalysis *path = usual_path(view, loop);

		factors[i] = path ? factors_estimate(loop->function->code, path) : (Factors){ 0 };
		if (factors[i].source_iterations == 1)
			single = path;
	}
	for (guint i = 0; single && i < version->group_count; i++) {
		const PathAnalysis *path = usual_path(view, version->group[i]);

		if (path)
			factors[i] = factors_compare(factors[i], path, single);
	}
}

/* The version that does the most in an iteration; among equals, the hottest. */
static guint find_main(const VersionView *version, const Factors *factors)
{
	guint best = 0;

	for (guint i = 1; i < version->group_count; i++) {
		guint work = MAX(MAX(factors[i].source_iterations, factors[i].vector), 1);
		guint most = MAX(MAX(factors[best].source_iterations, factors[best].vector), 1);

		if (work > most || (work == most && version->group[i]->nest.weight >
							    version->group[best]->nest.weight))
			best = i;
	}
	return best;
}

void version_add_group(const View *view, const LoopView *loop, GHashTable *versions)
{
	const Function *code = loop->function->code;
	guint indexes[VERSIONS_MAX];
	Factors factors[VERSIONS_MAX] = { 0 };
	VersionView version = { .group_count = versions_find(code, index_of(loop), indexes) };

	for (guint i = 0; i < version.group_count; i++)
		version.group[i] = &loop->function->loops[indexes[i]];
	find_factors(view, &version, factors);
	version.main = version.group[find_main(&version, factors)];
	for (guint i = 0; i < version.group_count; i++) {
		if (g_hash_table_contains(versions, version.group[i]))
			continue;
		version.factors = factors[i];
		if (version.group[i] == version.main)
			version.role = version.group_count > 1 ? VERSION_MAIN : VERSION_ONLY;
		else
			version.role = versions_find_role(code, index_of(version.main), indexes[i]);
		g_hash_table_insert(versions, (gpointer)version.group[i],
				    g_memdup2(&version, sizeof(version)));
	}
}
