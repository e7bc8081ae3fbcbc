#include "tests/fuzz/target.h"

#include <sys/mman.h>

#include "cli/json/documents.h"
#include "cli/view/analysis.h"

Fd fuzz_file_create(const guint8 *data, gsize size_bytes)
{
	Fd file = memfd_create("input", MFD_CLOEXEC);

	if (pwrite(file, data, size_bytes, 0) != (gssize)size_bytes)
		g_error("cannot write the input: %s", g_strerror(errno));
	return file;
}

void fuzz_report(Profile *profile)
{
	g_autoptr(View) view = view_create(profile, (ViewFilter){ 0 });

	view_set_uarch(view, NULL);
	json_decref(json_from_report(view));
	json_decref(json_from_blocks(view));
}
