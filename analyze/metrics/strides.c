#include "analyze/metrics/strides.h"

#include <math.h>

#include "base/compare.h"

/* An access, placed within one step of its stream. */
typedef struct {
	guint stream;
	guint64 start_bytes;
	guint size_bytes;
} Piece;

static guint64 step_length(const Stream *stream)
{
	return stream->step_bytes < 0 ? -(guint64)stream->step_bytes : (guint64)stream->step_bytes;
}

static gint compare_pieces(gconstpointer a, gconstpointer b)
{
	const Piece *left = a;
	const Piece *right = b;

	if (left->stream != right->stream)
		return left->stream < right->stream ? -1 : 1;
	return COMPARE(left->start_bytes, right->start_bytes);
}

/* Whether pieces, sorted by start, cover a whole step. One that passes its end wraps around. */
static bool is_gapless(const Piece *pieces, guint count, guint64 step_bytes)
{
	guint64 covered_bytes = 0;

	for (guint i = 0; i < count; i++)
		if (pieces[i].start_bytes + pieces[i].size_bytes > step_bytes + covered_bytes)
			covered_bytes = pieces[i].start_bytes + pieces[i].size_bytes - step_bytes;
	for (guint i = 0; i < count && pieces[i].start_bytes <= covered_bytes; i++)
		covered_bytes = MAX(covered_bytes, pieces[i].start_bytes + pieces[i].size_bytes);
	return covered_bytes >= step_bytes;
}

static StrideClass classify_stream(const Stream *stream, const Piece *pieces, guint count)
{
	if (stream->kind == STEP_INDIRECT)
		return STRIDE_INDIRECT;
	if (stream->kind != STEP_CONSTANT)
		return STRIDE_UNKNOWN;
	if (stream->step_bytes == 0)
		return STRIDE_ZERO;
	return is_gapless(pieces, count, step_length(stream)) ? STRIDE_ONE : STRIDE_N;
}

void strides_init(Strides *strides, const Streams *streams)
{
	g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));

	*strides = (Strides){ .classes = g_new0(StrideClass, streams->stream_count) };
	for (guint i = 0; i < streams->access_count; i++) {
		const MemoryAccess *access = &streams->accesses[i];
		guint64 step_bytes = MAX(step_length(&streams->streams[access->stream]), 1);
		guint64 start_bytes =
			access->offset_bytes >= 0
				? (guint64)access->offset_bytes % step_bytes
				: step_bytes - 1 - ~(guint64)access->offset_bytes % step_bytes;
		Piece piece = { access->stream, start_bytes, access->size_bytes };

		if (!access->is_implicit)
			g_array_append_val(pieces, piece);
	}
	g_array_sort(pieces, compare_pieces);
	for (guint i = 0, count; i < pieces->len; i += count) {
		const Piece *first = &g_array_index(pieces, Piece, i);

		for (count = 1; i + count < pieces->len && first[count].stream == first->stream;)
			count++;
		StrideClass class = classify_stream(&streams->streams[first->stream], first, count);

		strides->classes[first->stream] = class;
		strides->counts[class]++;
	}
}

void strides_deinit(Strides *strides)
{
	g_free(strides->classes);
}

double strides_efficiency(const Strides *strides)
{
	static const double weights[STRIDE_CLASS_COUNT] = { 1, 1, 0.75, 0.5, 0 };
	double sum = 0;
	guint count = 0;

	for (StrideClass class = 0; class < STRIDE_CLASS_COUNT; class ++) {
		sum += weights[class] * strides->counts[class];
		count += strides->counts[class];
	}
	return count ? sum / count : NAN;
}

const char *stride_class_name(StrideClass class)
{
	static const char *const names[] = { "0", "1", "n", "unknown", "indirect" };

	return names[class];
}
