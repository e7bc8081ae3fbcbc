#include "symbolize/compression.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

#define MAX_SECTION_BYTES (UINT64_C(4) << 30)
/* Just above what deflate can reach. Debug information shrinks by 10 or so. */
#define MAX_RATIO 1100
#define MAX_XZ_BYTES (256 << 20)
#define XZ_CHUNK_BYTES (256 << 10)

static bool unpack_into(uint32_t codec, Bytes packed, guint8 *out, uint64_t size_bytes)
{
	uLongf unpacked_bytes = size_bytes;

	if (codec == CODEC_ZSTD)
		return ZSTD_decompress(out, size_bytes, packed.data, packed.size_bytes) ==
		       size_bytes;
	return uncompress(out, &unpacked_bytes, packed.data, packed.size_bytes) == Z_OK &&
	       unpacked_bytes == size_bytes;
}

GBytes *compression_unpack(uint32_t codec, Bytes packed, uint64_t size_bytes, GError **error)
{
	if (codec != CODEC_ZLIB && codec != CODEC_ZSTD) {
		error_set(error, "it is compressed with unknown codec %u; use zlib or zstd", codec);
		return NULL;
	}
	if (size_bytes > MAX_SECTION_BYTES || size_bytes / MAX_RATIO > packed.size_bytes) {
		error_set(error,
			  "it claims to unpack past 4 GiB or %d times its size; "
			  "run objcopy --decompress-debug-sections",
			  MAX_RATIO);
		return NULL;
	}

	g_autofree guint8 *out = g_try_malloc(MAX(size_bytes, 1));
	if (!out) {
		error_set(error, "there is no memory to unpack it; "
				 "run objcopy --decompress-debug-sections");
		return NULL;
	}
	if (!unpack_into(codec, packed, out, size_bytes)) {
		error_set(error, "its compressed data is damaged; rebuild or reinstall the file");
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&out), size_bytes);
}

GBytes *compression_unpack_xz(Bytes packed)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size_bytes };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_BYTES, 0);

	while (status == LZMA_OK && stream.total_out < MAX_XZ_BYTES) {
		g_byte_array_set_size(out, stream.total_out + XZ_CHUNK_BYTES);
		stream.next_out = out->data + stream.total_out;
		stream.avail_out = XZ_CHUNK_BYTES;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	g_byte_array_set_size(out, stream.total_out);
	lzma_end(&stream);
	return status == LZMA_STREAM_END ? g_byte_array_free_to_bytes(g_steal_pointer(&out)) : NULL;
}
