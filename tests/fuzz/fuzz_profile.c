/* A profile's file, through to the report. */
#include "tests/fuzz/target.h"

#define PATH "input.perfd"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	if (!g_file_set_contents_full(PATH, (const char *)data, (gssize)size_bytes,
				      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
		g_error("cannot write " PATH);
	Profile *profile = profile_load(PATH, NULL);

	if (profile)
		fuzz_report(profile);
	return 0;
}
