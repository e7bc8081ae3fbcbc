/* A profile's file, through to the report, alone and merged with itself. */
#include "store/merge.h"
#include "tests/fuzz/target.h"

#define PATH "input.perfd"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	if (!g_file_set_contents_full(PATH, (const char *)data, (gssize)size_bytes,
				      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
		g_error("cannot write " PATH);
	Profile *profile = profile_load(PATH, NULL);

	if (!profile)
		return 0;
	fuzz_report(profile);

	g_autoptr(Merge) merge = merge_create();
	guint copies = 0;

	while (copies < 2 && merge_add_file(merge, PATH, NULL))
		copies++;
	if (copies == 2)
		fuzz_report(merge_take_profile(merge));
	return 0;
}
