/* Usage: model_coverage TEXT...
 *
 * For each core, prints how many instructions of some raw code have each CostOrigin, in the order
 * of that type.
 */
#include <stdio.h>

#include "analyze/model/form.h"
#include "analyze/model/model.h"

typedef struct {
	Instruction example;
	guint64 count;
} Tally;

static void tally_forms(GHashTable *tallies, const guint8 *code, gsize size_bytes)
{
	Instruction instruction;

	for (gsize at = 0; at < size_bytes;) {
		if (!instruction_decode(&instruction, (ElfVaddr){ at }, code + at,
					size_bytes - at)) {
			at++;
			continue;
		}
		at += instruction.info.length;

		/* One form may have encodings in several extensions. */
		gpointer key = GSIZE_TO_POINTER(form_key(form_of(&instruction)) ^
						(guint64)instruction.info.meta.isa_ext << 56);
		Tally *tally = g_hash_table_lookup(tallies, key);

		if (!tally) {
			tally = g_memdup2(&(Tally){ .example = instruction }, sizeof(Tally));
			g_hash_table_insert(tallies, key, tally);
		}
		tally->count++;
	}
}

static void print_origins(const Uarch *uarch, GHashTable *tallies)
{
	g_autoptr(Model) model = model_create(uarch);
	guint64 counts[COST_UNKNOWN + 1] = { 0 };
	GHashTableIter iter;
	Tally *tally = NULL;

	g_hash_table_iter_init(&iter, tallies);
	while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&tally))
		counts[model_cost(model, &tally->example).origin] += tally->count;
	printf("%s", uarch_name(uarch));
	for (guint i = 0; i < G_N_ELEMENTS(counts); i++)
		printf(" %" G_GUINT64_FORMAT, counts[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (int i = 1; i < argc; i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *code = NULL;
		gsize size_bytes = 0;

		if (!g_file_get_contents(argv[i], &code, &size_bytes, &error)) {
			fprintf(stderr, "model_coverage: %s\n", error->message);
			return 1;
		}
		tally_forms(tallies, (const guint8 *)code, size_bytes);
	}
	for (guint i = 0; uarch_at(i); i++)
		print_origins(uarch_at(i), tallies);
	return 0;
}
