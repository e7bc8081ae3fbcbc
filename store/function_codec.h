/* store/function_codec.h
 *
 * A Function as bytes. The one form serves the reader's answers, the cache and the profile.
 */
#pragma once

#include "analyze/function.h"

#define FUNCTION_MAX_UNPACKED_BYTES ((gsize)256 << 20)

GBytes *function_encode(const Function *function);

/* The bytes may be hostile. Every index and range in the result has been checked. */
Function *function_decode(GBytes *bytes, GError **error);

/* The size that the bytes claim to unpack to, which function_decode holds them to. */
gsize function_unpacked_size(GBytes *bytes);
