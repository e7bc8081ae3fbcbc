/* The instruction mix in the layout of Intel SDE's -mix output. A profile has no load addresses, so
 * each image is given a base of its own, and OFFSET is the ELF address. */
#include <inttypes.h>
#include <math.h>

#include "analyze/placement.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/export/export.h"
#include "cli/view/mix.h"

#define TOP_BLOCKS 20
#define RULE "# ==============================================\n"

typedef struct {
	const View *view;
	GString *out;
} Writing;

static guint64 address_in(const Writing *writing, const FunctionView *function, ElfVaddr address)
{
	return ((guint64)(function->module - writing->view->all_modules) << 36) + address.value;
}

static guint64 end_of(const Writing *writing, const FunctionView *function)
{
	ElfRange first = g_array_index(function->code->ranges, ElfRange, 0);

	return address_in(writing, function, first.start) + first.size_bytes;
}

/* SDE prints symbols undemangled, so they have no spaces. */
static char *name_of(const FunctionView *function)
{
	return g_strdelimit(text_printable(function->code->linkage_name ?: function->name), " ",
			    '_');
}

static double percent(guint64 part, const MixTables *tables)
{
	return 100.0 * (double)part / (double)MAX(mix_total(tables->mix), 1);
}

static void write_images(const Writing *writing, const MixTables *all)
{
	g_string_append_printf(
		writing->out,
		"# EMIT_IMAGE_ADDRESSES \n# \n#    %-87s LOW ADDRESS   HIGH ADDRESS  \n# \n",
		"IMAGE NAME");
	for (guint i = 0; i < writing->view->profile->modules->len; i++) {
		const ModuleView *module = &writing->view->all_modules[i];
		g_autofree char *path = text_printable(module->row->path);
		guint64 high = 0;

		for (guint j = 0; j < all->functions->len; j++) {
			const FunctionView *function =
				g_array_index(all->functions, FunctionMix, j).function;

			if (function->module == module)
				high = MAX(high, end_of(writing, function));
		}
		if (high > 0)
			g_string_append_printf(writing->out, "%-92s %12" PRIx64 "  %12" PRIx64 "\n",
					       path, (guint64)i << 36, high - 1);
	}
	g_string_append(writing->out, "# END_IMAGE_ADDRESSES\n\n");
}

static void write_disassembly(const Writing *writing, const CountedBlock *counted)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(Instruction));
	const Function *code = counted->function->code;

	instruction_decode_block(code, counted->block, instructions);
	for (guint i = 0; i < instructions->len; i++) {
		Instruction instruction = g_array_index(instructions, Instruction, i);
		g_autoptr(GString) bytes = g_string_new(NULL);
		const guint8 *at = function_code(code, instruction.address, &(gsize){ 0 });

		for (guint j = 0; j < instruction.info.length; j++)
			g_string_append_printf(bytes, "%02X", at[j]);
		instruction.address.value =
			address_in(writing, counted->function, instruction.address);

		g_autofree char *text = instruction_format_intel(&instruction);
		g_string_append_printf(writing->out, "XDIS %016" PRIx64 ": %4s %-24s %s\n",
				       instruction.address.value, mix_extension_name(&instruction),
				       bytes->str, text);
	}
	g_string_append_c(writing->out, '\n');
}

static void write_blocks(const Writing *writing, const MixTables *tables)
{
	guint64 so_far = 0;

	for (guint i = 0; i < MIN(tables->blocks->len, TOP_BLOCKS); i++) {
		const CountedBlock *counted = &g_array_index(tables->blocks, CountedBlock, i);
		const Function *code = counted->function->code;
		ElfVaddr address = counted->block->address;
		const Location *source = placement_find(code, address);
		g_autofree char *name = name_of(counted->function);
		g_autofree char *image = text_printable(counted->function->module->row->path);
		guint64 instructions = counted_block_instructions(counted);

		so_far += instructions;
		g_string_append_printf(writing->out,
				       "BLOCK: %5u   PC: %016" PRIx64 "   ICOUNT: %9" PRIu64
				       "   EXECUTIONS: %9" PRIu64
				       "   #BYTES: %3u   %%: %5.3g   cumltv%%: %5.3g  FN: %s  IMG: "
				       "%s  OFFSET: %" PRIx64,
				       i, address_in(writing, counted->function, address),
				       instructions, counted->executions,
				       counted->block->size_bytes, percent(instructions, tables),
				       percent(so_far, tables), name, image, address.value);
		if (source && source->line && source->file != NO_INDEX) {
			g_autofree char *file = text_printable(function_string(code, source->file));

			g_string_append_printf(writing->out, "  Source: %s %u", file, source->line);
		}
		g_string_append_c(writing->out, '\n');
		write_disassembly(writing, counted);
	}
	g_string_append(writing->out, "# END_TOP_BLOCK_STATS\n");
}

/* A `tid` below 0 leaves out its line, and a NULL `mix` is an empty one. */
static void write_counts(const Writing *writing, const char *title, int tid, const Mix *mix)
{
	g_autoptr(GArray) entries = mix ? mix_list(mix) : NULL;

	g_string_append_printf(writing->out, "#\n# $%s\n#\n", title);
	if (tid >= 0)
		g_string_append_printf(writing->out, "# TID %d\n", tid);
	g_string_append(writing->out, "#       opcode                 count\n#\n");
	for (guint i = 0; entries && i < entries->len; i++) {
		const MixEntry *entry = &g_array_index(entries, MixEntry, i);

		g_string_append_printf(writing->out, "%s%-*s %21" PRIu64 "\n",
				       entry->is_opcode ? "" : "*", entry->is_opcode ? 50 : 49,
				       entry->name, entry->count);
	}
	g_string_append_printf(writing->out, "%-50s %21" PRIu64 "\n", "*total",
			       mix ? mix_total(mix) : 0);
}

/* A count of calls that is not known is 0, as it is for SDE. */
static void write_function_totals(const Writing *writing, const MixTables *tables,
				  const MixTables *all)
{
	guint64 so_far = 0;

	g_string_append(writing->out,
			"#rank total-icount     %   cumulative%   #times-called    address  "
			"function-name    image-name\n");
	for (guint i = 0; i < tables->functions->len; i++) {
		const FunctionMix *own = &g_array_index(tables->functions, FunctionMix, i);
		g_autofree char *name = name_of(own->function);
		g_autofree char *image = text_printable(own->function->module->row->path);
		guint64 instructions = mix_total(own->mix);

		so_far += instructions;
		g_string_append_printf(
			writing->out,
			"%4u: %12" PRIu64 " %7.3f %7.3f  %12.0f  %16" PRIx64 " %-16s IMG: %s\n", i,
			instructions, percent(instructions, tables), percent(so_far, tables),
			function_mix_calls(own, all),
			address_in(writing, own->function, own->function->code->entry), name,
			image);
	}
	g_string_append_printf(writing->out, "%21" PRIu64 " TOTAL\n# END FUNCTION TOTALS\n",
			       so_far);
}

static void write_functions(const Writing *writing, const MixTables *tables, int tid)
{
	g_string_append_printf(writing->out,
			       "# EMIT_PER_FUNCTION_STATS FOR TID %d  OS-TID %u EMIT# 1\n", tid,
			       tables->thread ? tables->thread->row->tid : 0);
	for (guint i = 0; i < tables->functions->len; i++) {
		const FunctionMix *own = &g_array_index(tables->functions, FunctionMix, i);
		g_autofree char *name = name_of(own->function);
		g_autofree char *image = text_printable(own->function->module->row->path);
		g_autofree char *title = g_strdup_printf(
			"dynamic-counts-for-function: %s  IMG: %s at [0x%" PRIx64 ", 0x%" PRIx64
			") %7.3f%%",
			name, image, address_in(writing, own->function, own->function->code->entry),
			end_of(writing, own->function), percent(mix_total(own->mix), tables));

		write_counts(writing, title, tid, own->mix);
	}
	g_string_append(writing->out, "# END_PER_FUNCTION_STATS \n");
}

static void write_thread(const Writing *writing, const MixTables *tables, const MixTables *all,
			 int tid)
{
	GString *out = writing->out;
	guint os_tid = tables->thread->row->tid;

	g_string_append_printf(out, RULE "# STATS FOR TID %d  OS-TID  %u EMIT# 1\n" RULE, tid,
			       os_tid);
	g_string_append_printf(
		out, "# EMIT_TOP_BLOCK_STATS FOR TID %d  OS-TID %u EMIT # 1 EVENT=ICOUNT\n", tid,
		os_tid);
	write_blocks(writing, tables);
	g_string_append_printf(out, "# EMIT_DYNAMIC_STATS FOR TID %d  OS-TID %u EMIT #1\n", tid,
			       os_tid);
	write_counts(writing, "dynamic-counts", tid, tables->mix);
	g_string_append_printf(
		out, "# END_DYNAMIC_STATS\n# FUNCTION TOTALS FOR TID %d  OS-TID %u\n", tid, os_tid);
	write_function_totals(writing, tables, all);
	write_functions(writing, tables, tid);
}

static void write_global(const Writing *writing, const MixTables *all)
{
	GString *out = writing->out;

	g_string_append(out, "# EMIT_GLOBAL_TOP_BLOCK_STATS EVENT=ICOUNT\n");
	write_blocks(writing, all);
	g_string_append(out, "# EMIT_GLOBAL_DYNAMIC_STATS\n");
	write_counts(writing, "dynamic-counts", 0, NULL);
	g_string_append(out, "# END_DYNAMIC_STATS\n#GLOBAL FUNCTION TOTALS\n");
	write_function_totals(writing, all, all);
	write_functions(writing, all, 0);
	g_string_append(out, "# EMIT_STATIC_STATS \n");
	write_counts(writing, "static-counts", -1, NULL);
	g_string_append(out, "\n# END_STATIC_STATS\n# EMIT_GLOBAL_DYNAMIC_STATS   EMIT# 1\n");
	write_counts(writing, "global-dynamic-counts", -1, all->mix);
	g_string_append(out, "\n# END_GLOBAL_DYNAMIC_STATS\n");
}

bool export_sde_mix(const ExportRequest *request, GString *out, G_GNUC_UNUSED GError **error)
{
	const View *view = request->view;
	g_autoptr(MixView) mix = mix_view_create(view, NULL);
	g_autoptr(GArray) threads = mix_view_split(mix, view);
	Writing writing = { view, out };

	g_string_append(out, "# Mix output version 10\n# perfd version: " PERFD_VERSION);
	if (view_is_timed(view))
		g_string_append_printf(
			out, ", measured within %.1f%% for the code that has %.1f%% of the time",
			100 * mix->instructions.error, 100 * view_share(view, mix->covered));
	g_string_append_c(out, '\n');
	for (guint i = 0; i < threads->len; i++)
		g_string_append_printf(out, "# Starting tid %u,  OS-TID %u\n", i,
				       g_array_index(threads, MixTables, i).thread->row->tid);
	g_string_append(out, "# FINI: end of program\n\n");
	write_images(&writing, &mix->all);
	for (guint i = 0; i < threads->len; i++)
		write_thread(&writing, &g_array_index(threads, MixTables, i), &mix->all, (int)i);
	write_global(&writing, &mix->all);
	return true;
}
