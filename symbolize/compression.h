/* symbolize/compression.h
 *
 * Unpacks the codecs found in ELF sections. Each call returns NULL on damaged input, and on input
 * that would unpack to more than the limits allow.
 */
#pragma once

#include "symbolize/spill.h"

/* The values are those of ELF's `ch_type`. */
typedef enum {
	CODEC_ZLIB = 1,
	CODEC_ZSTD = 2,
} Codec;

/* A large section goes to `spill`, unless that is NULL or has no room. */
GBytes *compression_unpack(uint32_t codec, Bytes packed, uint64_t size_bytes, Spill *spill,
			   GError **error);
GBytes *compression_unpack_xz(Bytes packed);
