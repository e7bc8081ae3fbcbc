#include "daemon/worker/counts/ledger.h"

#include "base/ids.h"

#define MAX_ROWS (32 << 10)

struct Ledger {
	Ids *block_ids;
	Ids *row_ids;
	GArray *rows;
	GArray *changed; /* A bool for each row. */
};

Ledger *ledger_create(void)
{
	Ledger ledger = { ids_create(), ids_create(), g_array_new(FALSE, TRUE, sizeof(Evidence)),
			  g_array_new(FALSE, TRUE, sizeof(bool)) };

	return g_memdup2(&ledger, sizeof(ledger));
}

void ledger_destroy(Ledger *ledger)
{
	ids_destroy(ledger->block_ids);
	ids_destroy(ledger->row_ids);
	g_array_unref(ledger->rows);
	g_array_unref(ledger->changed);
	g_free(ledger);
}

static guint64 pack(guint high, guint low)
{
	return (guint64)high << 32 | low;
}

/* NULL if the key is new, and there is no more room. */
static EvidenceSums *open_row(Ledger *ledger, EvidenceKey key)
{
	guint64 block = pack(key.block.function, key.block.block);
	guint64 per = pack(key.per.function, key.per.block);
	guint64 what = pack(key.kind, key.source);
	guint blocks = 0;
	guint id = 0;

	if (ledger->rows->len >= MAX_ROWS &&
	    ids_find(ledger->row_ids, (guint)ids_find(ledger->block_ids, block, per), what) < 0)
		return NULL;
	ids_add(ledger->block_ids, block, per, &blocks);
	if (ids_add(ledger->row_ids, blocks, what, &id)) {
		g_array_append_vals(ledger->rows, &(Evidence){ .key = key }, 1);
		g_array_set_size(ledger->changed, id + 1);
	}
	g_array_index(ledger->changed, bool, id) = true;
	return &g_array_index(ledger->rows, Evidence, id).sums;
}

void ledger_add(Ledger *ledger, EvidenceKey key, double x, double y)
{
	EvidenceSums sums = evidence_observe(x, y);

	ledger_add_sums(ledger, key, &sums);
}

void ledger_add_sums(Ledger *ledger, EvidenceKey key, const EvidenceSums *sums)
{
	EvidenceSums *row = open_row(ledger, key);

	if (row)
		evidence_add(row, sums);
}

void ledger_set(Ledger *ledger, EvidenceKey key, const EvidenceSums *sums)
{
	EvidenceSums *row = open_row(ledger, key);

	if (row)
		*row = *sums;
}

const GArray *ledger_rows(const Ledger *ledger)
{
	return ledger->rows;
}

void ledger_flush(Ledger *ledger, ProfileWriter *writer)
{
	for (guint i = 0; i < ledger->rows->len; i++) {
		if (g_array_index(ledger->changed, bool, i))
			profile_writer_put_evidence(writer, i,
						    &g_array_index(ledger->rows, Evidence, i));
		g_array_index(ledger->changed, bool, i) = false;
	}
}
