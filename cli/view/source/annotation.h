/* cli/view/source/annotation.h
 *
 * What `annotate` was asked to show, in text or in JSON.
 */
#pragma once

#include "cli/view/source/listing.h"
#include "cli/view/source/source.h"

typedef struct {
	const char *function; /* NULL for any, as is `file`. */
	const char *file;
	bool assembly;
	Sources *sources;
} AnnotationRequest;

/* The FunctionViews that the request covers, hottest first. Fails if a name matches none. */
GPtrArray *annotation_find_functions(const AnnotationRequest *request, const View *view,
				     GError **error);

/* As listings_create, but only the files that the request covers. */
GPtrArray *annotation_create_listings(const AnnotationRequest *request,
				      const FunctionView *const *functions, guint count);
