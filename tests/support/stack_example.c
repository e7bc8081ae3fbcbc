#include "tests/support/stack_example.h"

#include <criterion/criterion.h>

#define PERIOD_NS 1000000

/* The sites of the example, and two more. */
enum {
	OUTSIDE_LOOPS,
	LINE_4,
	IN_SCALE,
	LINE_6,
	IN_HEAT = 6,
	IN_LIBM,
	IN_LIBGOMP,
};

void stack_example_write(const char *path, const Function *function)
{
	static const FrameRow frames[] = {
		{ FRAME_START, NO_FRAME, NO_INDEX }, { FRAME_CALL, 1, IN_HEAT },
		{ FRAME_CALL, 2, LINE_6 },	     { FRAME_CALL, 3, IN_SCALE },
		{ FRAME_FOLDED, 3, NO_INDEX },	     { FRAME_CUT, NO_FRAME, NO_INDEX },
		{ FRAME_CALL, 6, LINE_4 },	     { FRAME_BROKEN, NO_FRAME, NO_INDEX },
	};
	static const struct {
		guint64 count;
		guint site;
		guint caller;
	} stacks[] = {
		{ 400, IN_LIBM, 3 }, { 200, IN_LIBM, 4 },    { 100, OUTSIDE_LOOPS, 3 },
		{ 100, IN_LIBM, 5 }, { 150, IN_LIBGOMP, 7 }, { 50, IN_LIBM, 8 },
	};
	g_autoptr(GError) error = NULL;
	g_autoptr(ProfileWriter) writer = profile_writer_create(path, &example_session, &error);

	cr_assert(writer, "%s", error->message);
	example_put_rows(writer, function);
	profile_writer_put_module(writer, 2, &(ModuleRow){ .path = "/lib/libm.so.6" });
	profile_writer_put_module(writer, 3, &(ModuleRow){ .path = "/lib/libgomp.so.1" });
	profile_writer_put_site(writer, IN_LIBM, &(SiteRow){ 2, NO_INDEX, { 0x100 } });
	profile_writer_put_site(writer, IN_LIBGOMP, &(SiteRow){ 3, NO_INDEX, { 0x100 } });
	for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
		profile_writer_put_frame(writer, i + 1, &frames[i]);
	for (guint i = 0; i < G_N_ELEMENTS(stacks); i++)
		profile_writer_add_samples(writer,
					   &(SampleRow){ .event = EVENT_CPU_CLOCK,
							 .site = stacks[i].site,
							 .count = stacks[i].count,
							 .weight = stacks[i].count * PERIOD_NS,
							 .caller = stacks[i].caller });
	cr_assert(profile_writer_commit(writer, false, &error), "%s", error->message);
}
