/* Which code is a language's runtime, by the callers of the example's inner loop. */
#include <criterion/criterion.h>

#include "tests/support/example.h"
#include "tests/support/shell.h"

#define PERIOD_NS 1000000
#define SAMPLES 4000

TestSuite(runtime, .init = scratch_enter, .fini = scratch_leave);

/* The example's modules and sites, and those added here. */
enum {
	JIT_MODULE = 2,
	HOST_MODULE
};
enum {
	IN_LOOP = 2,
	IN_HEAT = 6,
	IN_JIT,
	IN_HOST
};

/* Whether the loop gets advice, when most of its samples have these two callers. */
static bool is_advised(gint outer_site, gint inner_site, bool has_lines)
{
	const FrameRow frames[] = {
		{ FRAME_START, NO_FRAME, NO_INDEX },
		{ FRAME_CALL, 1, outer_site },
		{ FRAME_CALL, 2, inner_site },
	};
	g_autoptr(Function) function = example_function();

	if (!has_lines)
		g_array_set_size(function->lines, 0);
	shell("rm -f p");
	g_autoptr(ProfileWriter) writer = profile_writer_create("p", &example_session, NULL);

	example_put_rows(writer, function);
	profile_writer_put_module(writer, JIT_MODULE,
				  &(ModuleRow){ .kind = MODULE_ANONYMOUS, .path = "[anonymous]" });
	profile_writer_put_module(writer, HOST_MODULE, &(ModuleRow){ .path = "/lib/libjvm.so" });
	profile_writer_put_site(writer, IN_JIT, &(SiteRow){ JIT_MODULE, NO_INDEX, { 0x100 } });
	profile_writer_put_site(writer, IN_HOST, &(SiteRow){ HOST_MODULE, NO_INDEX, { 0x100 } });
	for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
		profile_writer_put_frame(writer, i + 1, &frames[i]);
	profile_writer_add_samples(writer, &(SampleRow){ .event = EVENT_CPU_CLOCK,
							 .site = IN_LOOP,
							 .count = SAMPLES,
							 .weight = (guint64)SAMPLES * PERIOD_NS,
							 .caller = G_N_ELEMENTS(frames) });
	cr_assert(profile_writer_commit(writer, false, NULL));
	g_autoptr(json_t) report = shell_json("perfd report p --json --uarch znver3");

	return json_array_size(json_object_get(report, "advice")) > 0;
}

Test(runtime, is_code_without_lines_that_runs_generated_code_and_is_called_by_it)
{
	cr_expect_not(is_advised(IN_HEAT, IN_JIT, false));
	cr_expect(is_advised(IN_HEAT, IN_JIT, true));
	cr_expect(is_advised(IN_HEAT, IN_HEAT, false));
}

Test(runtime, is_not_a_native_library_that_generated_code_calls)
{
	cr_expect(is_advised(IN_HOST, IN_JIT, false));
}
