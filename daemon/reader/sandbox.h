/* daemon/reader/sandbox.h
 *
 * A target's files are hostile, and libdw trusts what it reads. After this the process can read
 * files, take bounded memory and talk on the descriptors that it has, and nothing else.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool sandbox_enter(GError **error);
