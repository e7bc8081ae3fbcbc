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

/* The same, faster for many in a row. It serves one thread at a time. */
typedef struct FunctionDecoder FunctionDecoder;

FunctionDecoder *function_decoder_create(void);
void function_decoder_destroy(FunctionDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionDecoder, function_decoder_destroy)
Function *function_decoder_decode(FunctionDecoder *decoder, GBytes *bytes, GError **error);

/* The size that the bytes claim to unpack to, which function_decode holds them to. */
gsize function_unpacked_size(GBytes *bytes);
