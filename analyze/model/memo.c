#include "analyze/model/memo.h"

#include <string.h>

#define ENTRY_COUNT (1 << 16)

struct Memo {
	MemoEntry entries[ENTRY_COUNT];
};

Memo *memo_create(void)
{
	return g_new0(Memo, 1);
}

void memo_destroy(Memo *memo)
{
	g_free(memo);
}

static guint64 mix(guint64 state, guint64 word, guint64 odd_factor)
{
	unsigned __int128 product = (unsigned __int128)(state ^ word) * odd_factor;

	return (guint64)product ^ (guint64)(product >> 64);
}

/* Takes whole structs, so that no member can be forgotten. Padding can only cause a miss. */
static void digest_bytes(guint64 *digest, const void *bytes, gsize size_bytes)
{
	guint64 first = mix(digest[0], size_bytes, 0x9e3779b97f4a7c15);
	guint64 second = digest[1];

	for (gsize at = 0; at < size_bytes; at += sizeof(guint64)) {
		guint64 word = 0;

		if (size_bytes - at >= sizeof(word))
			memcpy(&word, (const char *)bytes + at, sizeof(word));
		else
			memcpy(&word, (const char *)bytes + at, size_bytes - at);
		first = mix(first, word, 0x9e3779b97f4a7c15);
		second = mix(second, word, 0xd1b54a32d192ed03);
	}
	digest[0] = first;
	digest[1] = second;
}

static void clear_padding(const Graph *graph G_GNUC_UNUSED)
{
#if __has_builtin(__builtin_clear_padding)
	for (guint i = 0; i < graph->step_count; i++)
		__builtin_clear_padding(&graph->steps[i]);
	for (guint i = 0; i < graph->node_count; i++)
		__builtin_clear_padding(&graph->nodes[i]);
	for (guint i = 0; i < graph->edge_count; i++)
		__builtin_clear_padding(&graph->edges[i]);
#endif
}

MemoEntry *memo_find(Memo *memo, const Graph *graph)
{
	MemoEntry wanted = { .digest = { 0x243f6a8885a308d3, 0x13198a2e03707344 } };

	clear_padding(graph);
	digest_bytes(wanted.digest, graph->steps, graph->step_count * sizeof(Step));
	digest_bytes(wanted.digest, graph->nodes, graph->node_count * sizeof(Node));
	digest_bytes(wanted.digest, graph->edges, graph->edge_count * sizeof(Edge));
	MemoEntry *entry = &memo->entries[wanted.digest[0] % ENTRY_COUNT];

	if (memcmp(entry->digest, wanted.digest, sizeof(wanted.digest)) != 0)
		*entry = wanted;
	return entry;
}
