/* What can be counted in a path: sizes, registers, work, strides and vectorization. */
#include <math.h>

#include "cli/text/code/code_page.h"

static void append_count(GString *text, guint count, const char *name)
{
	if (count)
		g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", count, name);
}

static void print_registers(const Page *page, const Metrics *metrics)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%u general", metrics->general_registers);
	append_count(text, metrics->mmx_registers, "mmx");
	append_count(text, metrics->xmm_registers, "xmm");
	append_count(text, metrics->ymm_registers, "ymm");
	append_count(text, metrics->zmm_registers, "zmm");
	code_print_field(page, "Registers", "%s; %u stack reference%s", text->str,
			 metrics->stack_references, format_plural(metrics->stack_references));
}

static void print_work(const Page *page, const Metrics *metrics)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%u FLOP, %u bytes loaded, %u stored", metrics->flop,
			metrics->bytes_loaded, metrics->bytes_stored);
	if (metrics->flop && !isnan(metrics_arithmetic_intensity(metrics)))
		g_string_append_printf(text, ", %.2f FLOP/byte",
				       metrics_arithmetic_intensity(metrics));
	if (!isnan(metrics_add_to_mul_ratio(metrics)))
		g_string_append_printf(text, "; add-sub/mul ratio %.2f",
				       metrics_add_to_mul_ratio(metrics));
	code_print_field(page, "Work", "%s", text->str);
}

static void print_strides(const Page *page, const Strides *strides)
{
	static const char *const names[STRIDE_CLASS_COUNT] = { "of stride 0", "of stride 1",
							       "of stride n", "of unknown stride",
							       "indirect" };
	g_autoptr(GString) text = g_string_new(NULL);

	for (StrideClass class = 0; class < STRIDE_CLASS_COUNT; class ++)
		append_count(text, strides->counts[class], names[class]);
	if (text->len)
		code_print_field(page, "Streams", "%s; access efficiency %.0f%%", text->str,
				 100 * strides_efficiency(strides));
}

/* Cut, not rounded, so that 100% means all. */
static guint whole_percent(double fraction)
{
	return (guint)(100 * fraction + 1e-9);
}

static void add_vector_row(Table *table, const char *name, const VectorUse *uses, guint vector_bits)
{
	table_add(table, "%s", name);
	for (VectorRow row = 0; row < VECTOR_ROW_COUNT; row++) {
		if (uses[row].count == 0)
			table_add_styled(table, STYLE_FAINT, "-");
		else
			table_add(table, "%u%%",
				  whole_percent(vector_bits ? vector_use_efficiency(uses[row],
										    vector_bits)
							    : vector_use_ratio(uses[row])));
	}
}

static void print_vectorization(const Page *page, const Metrics *metrics)
{
	static const char *const names[2][DOMAIN_COUNT] = {
		{ "Ratio, INT", "Ratio, FP", "Ratio, both" },
		{ "Efficiency, INT", "Efficiency, FP", "Efficiency, both" },
	};
	guint vector_bits = uarch_vector_bits(page->view->uarch);
	g_autofree char *title = g_strdup_printf("%u-bit vectors", vector_bits);
	Column columns[1 + VECTOR_ROW_COUNT] = { { .title = title } };
	bool has_both = metrics->vectors[DOMAIN_INTEGER][VECTOR_ALL].count &&
			metrics->vectors[DOMAIN_FLOAT][VECTOR_ALL].count;

	if (metrics->vectors[DOMAIN_BOTH][VECTOR_ALL].count == 0)
		return;
	for (VectorRow row = 0; row < VECTOR_ROW_COUNT; row++)
		columns[1 + row] = (Column){ vector_row_name(row), .right_aligned = true };
	g_autoptr(Table) table = table_create(columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < G_N_ELEMENTS(names); i++)
		for (Domain domain = 0; domain < DOMAIN_COUNT; domain++)
			if (domain == DOMAIN_BOTH ? has_both
						  : metrics->vectors[domain][VECTOR_ALL].count > 0)
				add_vector_row(table, names[i][domain], metrics->vectors[domain],
					       i ? vector_bits : 0);
	page_print_table(page, table);
}

void code_print_metrics(const Page *page, const PathAnalysis *path)
{
	const Metrics *metrics = &path->metrics;
	g_autoptr(GString) size = g_string_new(NULL);

	g_string_printf(size, "%u instruction%s, %.0f uops, %u bytes", metrics->instructions,
			format_plural(metrics->instructions), path->prediction->bounds.uops,
			metrics->size_bytes);
	append_count(size, metrics->calls, metrics->calls > 1 ? "calls" : "call");
	code_print_field(page, "Size", "%s", size->str);
	print_registers(page, metrics);
	print_work(page, metrics);
	print_strides(page, &path->strides);
	print_vectorization(page, metrics);
}
