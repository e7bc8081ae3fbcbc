#include "cli/view/source/annotation.h"

#include "base/error.h"
#include "cli/view/selection.h"

GPtrArray *annotation_create_listings(const AnnotationRequest *request,
				      const FunctionView *const *functions, guint count)
{
	GPtrArray *listings = listings_create(functions, count);

	for (guint i = listings->len; request->file && i-- > 0;) {
		const Listing *listing = g_ptr_array_index(listings, i);

		if (!selection_file_matches(listing->file, request->file))
			g_ptr_array_remove_index(listings, i);
	}
	return listings;
}

GPtrArray *annotation_find_functions(const AnnotationRequest *request, const View *view,
				     GError **error)
{
	g_autoptr(GPtrArray) named =
		request->function ? selection_find_functions(view, request->function, error)
				  : g_ptr_array_ref(view->functions);

	if (!named || !request->file)
		return g_steal_pointer(&named);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	for (guint i = 0; i < named->len; i++) {
		const FunctionView *function = g_ptr_array_index(named, i);
		g_autoptr(GPtrArray) listings = annotation_create_listings(request, &function, 1);

		if (listings->len > 0)
			g_ptr_array_add(found, g_ptr_array_index(named, i));
	}
	if (found->len > 0)
		return g_steal_pointer(&found);
	error_set(error, "no source file '%s' has samples%s; `perfd report` lists the hot lines",
		  request->file, request->function ? " in that function" : "");
	return NULL;
}
