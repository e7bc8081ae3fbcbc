/* An ELF file: its symbols, DWARF and .eh_frame, as a reader goes through them. */
#include "base/unwind_table.h"
#include "daemon/reader/describe.h"
#include "store/function_codec.h"
#include "tests/fuzz/target.h"

#define MAX_FUNCTIONS 48

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
	g_auto(Fd) file = fuzz_file_create(data, size_bytes);
	g_autoptr(Image) image = image_create(&(ImageSource){ file, "/job", -1, NULL }, NULL);

	if (!image)
		return 0;
	g_autoptr(GArray) rows = image_read_unwind_rows(image);
	g_autoptr(GPtrArray) functions = image_list_functions(image);
	g_autoptr(Describer) describer = describer_create(image, "job");

	g_assert(unwind_table_is_sound(unwind_rows_table(rows)));
	for (guint i = 0; i < MIN(functions->len, MAX_FUNCTIONS); i++) {
		const ImageFunction *symbol = functions->pdata[i];
		g_autoptr(Function) function = describer_describe(describer, symbol->entry);

		if (function)
			g_bytes_unref(function_encode(function));
	}
	image_note(image);
	return 0;
}
