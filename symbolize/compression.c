#include "symbolize/compression.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

#define MAX_SECTION_BYTES (UINT64_C(4) << 30)
/* Just above what deflate can reach. Debug information shrinks by 10 or so. */
#define MAX_RATIO 1100
#define LEAST_SPILLED_BYTES (4 << 20)
#define MAX_XZ_BYTES (256 << 20)
#define CHUNK_BYTES (256 << 10)

/* A section that is being unpacked. */
typedef struct {
	Codec codec;
	Bytes packed;
	gsize read_bytes;
	z_stream zlib;
	ZSTD_DCtx *zstd;
} Stream;

static void stream_init(Stream *stream, Codec codec, Bytes packed)
{
	*stream = (Stream){ .codec = codec, .packed = packed };
	if (codec == CODEC_ZSTD)
		stream->zstd = ZSTD_createDCtx();
	else
		inflateInit(&stream->zlib);
}

static void stream_deinit(Stream *stream)
{
	ZSTD_freeDCtx(stream->zstd);
	inflateEnd(&stream->zlib);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_deinit)

/* A linker that packs on several threads writes several frames. */
static bool read_zstd(Stream *stream, ZSTD_outBuffer out)
{
	ZSTD_inBuffer in = { stream->packed.data, stream->packed.size_bytes, stream->read_bytes };

	for (gsize before = G_MAXSIZE; out.pos < out.size && in.pos + out.pos != before;) {
		before = in.pos + out.pos;
		if (!stream->zstd || ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in)))
			return false;
	}
	stream->read_bytes = in.pos;
	return out.pos == out.size;
}

/* False unless there are that many more bytes. */
static bool stream_read(Stream *stream, guint8 *out, gsize size_bytes)
{
	z_stream *zlib = &stream->zlib;

	if (stream->codec == CODEC_ZSTD)
		return read_zstd(stream, (ZSTD_outBuffer){ out, size_bytes, 0 });
	zlib->next_in = (Bytef *)stream->packed.data + zlib->total_in;
	zlib->avail_in = MIN(stream->packed.size_bytes - zlib->total_in, G_MAXUINT);
	zlib->next_out = out;
	zlib->avail_out = size_bytes;
	return inflate(zlib, Z_NO_FLUSH) >= Z_OK && zlib->avail_out == 0;
}

/* The checksum comes after the last byte. */
static bool stream_ends_soundly(Stream *stream)
{
	guint8 more = 0;

	return stream->codec == CODEC_ZSTD ||
	       (!stream_read(stream, &more, 1) && inflate(&stream->zlib, Z_FINISH) == Z_STREAM_END);
}

/* NULL if the data is damaged, or there is no room for it. */
static GBytes *unpack_to_file(Codec codec, Bytes packed, uint64_t size_bytes, Spill *spill)
{
	g_autofree guint8 *chunk = g_malloc(CHUNK_BYTES);
	g_auto(Stream) stream;
	bool is_sound = true;

	stream_init(&stream, codec, packed);
	for (uint64_t done = 0; is_sound && done < size_bytes; done += CHUNK_BYTES) {
		Bytes part = { chunk, MIN(size_bytes - done, CHUNK_BYTES) };

		is_sound =
			stream_read(&stream, chunk, part.size_bytes) && spill_append(spill, part);
	}

	g_autoptr(GBytes) written = spill_take(spill);
	return is_sound && stream_ends_soundly(&stream) ? g_steal_pointer(&written) : NULL;
}

static GBytes *unpack_to_memory(Codec codec, Bytes packed, uint64_t size_bytes, GError **error)
{
	g_autofree guint8 *out = g_try_malloc(MAX(size_bytes, 1));
	g_auto(Stream) stream;

	stream_init(&stream, codec, packed);
	if (!out) {
		error_set(error, "there is no room to unpack it; "
				 "run objcopy --decompress-debug-sections");
		return NULL;
	}
	if (!stream_read(&stream, out, size_bytes) || !stream_ends_soundly(&stream)) {
		error_set(error, "its compressed data is damaged; rebuild or reinstall the file");
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&out), size_bytes);
}

GBytes *compression_unpack(uint32_t codec, Bytes packed, uint64_t size_bytes, Spill *spill,
			   GError **error)
{
	if (codec != CODEC_ZLIB && codec != CODEC_ZSTD) {
		error_set(error, "it is compressed with unknown codec %u; use zlib or zstd", codec);
		return NULL;
	}
	if (size_bytes >= MAX_SECTION_BYTES || size_bytes / MAX_RATIO > packed.size_bytes) {
		error_set(error,
			  "it claims to unpack past 4 GiB or %d times its size; "
			  "run objcopy --decompress-debug-sections",
			  MAX_RATIO);
		return NULL;
	}

	GBytes *spilled = spill && size_bytes >= LEAST_SPILLED_BYTES
				  ? unpack_to_file(codec, packed, size_bytes, spill)
				  : NULL;
	return spilled ?: unpack_to_memory(codec, packed, size_bytes, error);
}

GBytes *compression_unpack_xz(Bytes packed)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size_bytes };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_BYTES, 0);

	while (status == LZMA_OK && stream.total_out < MAX_XZ_BYTES) {
		g_byte_array_set_size(out, stream.total_out + CHUNK_BYTES);
		stream.next_out = out->data + stream.total_out;
		stream.avail_out = CHUNK_BYTES;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	g_byte_array_set_size(out, stream.total_out);
	lzma_end(&stream);
	return status == LZMA_STREAM_END ? g_byte_array_free_to_bytes(g_steal_pointer(&out)) : NULL;
}
