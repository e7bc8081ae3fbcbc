#include "tests/fuzz/target.h"

#include <sys/mman.h>

#include "cli/export/export.h"
#include "cli/json/documents.h"
#include "cli/view/analysis.h"

Fd fuzz_file_create(const guint8 *data, gsize size_bytes)
{
	Fd file = memfd_create("input", MFD_CLOEXEC);

	if (pwrite(file, data, size_bytes, 0) != (gssize)size_bytes)
		g_error("cannot write the input: %s", g_strerror(errno));
	return file;
}

static ExportFunc *const exports[] = {
#define FORMAT(function, name, is_binary, summary) export_##function,
#include "cli/export/formats.def"
#undef FORMAT
};

static void export(const View *view, ExportFunc *format)
{
	g_autoptr(GString) notice = g_string_new(NULL);
	g_autoptr(GString) out = g_string_new(NULL);

	format(&(ExportRequest){ view, &(ViewOptions){ 0 }, NULL, notice }, out, NULL);
}

void fuzz_report(Profile *profile)
{
	g_autoptr(View) view = view_create(profile, (ViewFilter){ 0 });

	view_set_uarch(view, NULL);
	json_decref(json_from_report(view));
	json_decref(json_from_blocks(view));
	for (gsize i = 0; i < G_N_ELEMENTS(exports); i++)
		export(view, exports[i]);
}
