/* cli/export/html/data.h
 *
 * All that the page shows, as JSON: the documents of `report` and `mix`, and what the page adds to
 * them. script/data.d.ts gives its shape. Only the hot code goes in, so that the file stays small.
 */
#pragma once

#include "cli/export/export.h"
#include "cli/json/parts.h"
#include "cli/text/terminal.h"

/* The columns of the text tables that the page shows as they are. */
#define HTML_TEXT_WIDTH 150

/* Also tells how many source files it quotes. */
json_t *html_gather_data(const ExportRequest *request, guint *quoted_file_count);

/* The rest are its parts. Each returns a new reference. */

/* A function's instructions, and its source unless `sources` is NULL. It takes its instructions
 * out of `room`, and adds the paths of the files that it quotes to a set. */
json_t *html_convert_code(const View *view, const FunctionView *function, Sources *sources,
			  guint *room, GHashTable *quoted_files);

/* A loop's paths, its graph, and the text of its analysis. */
json_t *html_convert_loop_page(const ExportRequest *request, const LoopView *loop);

/* Takes a recorder, and gives its lines. */
json_t *html_convert_recording(Terminal *terminal);

json_t *html_convert_time(const View *view);
json_t *html_convert_threads(const View *view);
json_t *html_convert_roofline(const View *view);
