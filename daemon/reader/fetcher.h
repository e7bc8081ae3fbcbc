/* daemon/reader/fetcher.h
 *
 * The reader's sandbox has no sockets, so a child that it leaves outside downloads debug files for
 * it. The child is told build ids and hands back descriptors; it parses no ELF file.
 */
#pragma once

#include "symbolize/image.h"

typedef struct Fetcher Fetcher;

/* NULL unless the user set DEBUGINFOD_URLS. It lasts as long as the process. */
Fetcher *fetcher_create(void);

/* As image_fetch_debug_files, within limits of time for the image and for all images together. */
bool fetcher_complete(Fetcher *fetcher, Image *image, GError **error);
