#include <criterion/criterion.h>

#include "analyze/mix/mix.h"
#include "daemon/machine.h"
#include "tests/support/puppet.h"

TestSuite(mix, .init = scratch_enter, .fini = scratch_leave);

/* Sums the counts of the entries whose names match a pattern; a counter's name has its star. */
static guint64 sum_of(GHashTable *table, const char *pattern)
{
	g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);
	g_autoptr(GRegex) regex = g_regex_new(whole, 0, 0, NULL);
	GHashTableIter entries;
	void *name = NULL;
	void *count = NULL;
	guint64 sum = 0;

	g_hash_table_iter_init(&entries, table);
	while (g_hash_table_iter_next(&entries, &name, &count))
		sum += g_regex_match(regex, name, 0, NULL) ? GPOINTER_TO_SIZE(count) : 0;
	return sum;
}

static void expect_identities(GHashTable *table)
{
	static const char *const equal[][2] = {
		{ "\\*total", "[A-Z].*" },
		{ "\\*total", "\\*isa-ext-.*" },
		{ "\\*total", "\\*isa-set-.*" },
		{ "\\*total", "\\*category-.*" },
		{ "\\*total", "\\*ilen-.*" },
		{ "\\*total", "\\*legacy-prefixes-[0-9]+" },
		{ "\\*total", "\\*legacy-prefixes-and-escapes-.*" },
		{ "\\*mem-read", "\\*mem-read-.*" },
		{ "\\*mem-write", "\\*mem-write-.*" },
		{ "\\*nop-ilen-.*", "\\*category-(WIDE)?NOP" },
		{ "\\*scalar-simd", "\\*(sse|avx)-scalar" },
		{ "\\*sse-(packed|scalar)", "\\*isa-ext-(.*SSE.*|AES)" },
		{ "\\*avx(128|256|512|-scalar)", "\\*isa-ext-(AVX|AVX2|FMA|AVX512EVEX)" },
		{ "\\*cond-branch-.*", "\\*category-COND_BR" },
		{ "\\*(disp_only|index_disp|base_.*)", "\\*(one|two)-memops" },
		{ "\\*scale_.*", "\\*(one|two)-memops|LEA|BND(CL|CU|CN|MK)" },
		{ "\\*lock_prefix", "[A-Z].*_LOCK" },
		{ "\\*rep_prefix", "REP.*" },
	};
	guint64 prefixes = 0;

	for (guint i = 0; i < G_N_ELEMENTS(equal); i++)
		cr_expect_eq(sum_of(table, equal[i][0]), sum_of(table, equal[i][1]), "%s is not %s",
			     equal[i][0], equal[i][1]);
	for (guint count = 1; count <= 6; count++) {
		g_autofree char *name = g_strdup_printf("\\*legacy-prefixes-%u", count);

		prefixes += count * sum_of(table, name);
	}
	cr_expect_eq(prefixes, sum_of(table, "\\*(rex|66|segment|lock|rep|asz)_prefix"));
	cr_expect_leq(sum_of(table, "\\*mem"), sum_of(table, "\\*mem-(read|write)"));
	cr_expect_geq(sum_of(table, "\\*mem-atomic"), sum_of(table, "\\*lock_prefix"));
}

static GHashTable *table_create_empty(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static GHashTable *table_of(const Mix *mix)
{
	g_autoptr(GArray) entries = mix_list(mix);
	GHashTable *table = table_create_empty();

	for (guint i = 0; i < entries->len; i++) {
		const MixEntry *entry = &g_array_index(entries, MixEntry, i);

		g_hash_table_insert(table,
				    g_strconcat(entry->is_opcode ? "" : "*", entry->name, NULL),
				    GSIZE_TO_POINTER(entry->count));
	}
	g_hash_table_insert(table, g_strdup("*total"), GSIZE_TO_POINTER(mix_total(mix)));
	return table;
}

Test(mix, sdes_identities_hold_for_any_instructions)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);

	for (guint round = 0; round < 10; round++) {
		g_autoptr(Mix) mix = mix_create();

		for (guint i = 0; i < 5000; i++) {
			guint32 bytes[4];
			Instruction instruction;

			for (guint j = 0; j < G_N_ELEMENTS(bytes); j++)
				bytes[j] = g_rand_int(random);
			/* Most of the instruction set lies behind these first bytes. */
			bytes[0] = (bytes[0] & ~0xffU) |
				   (guint8) "\x0f\xc4\xc5\x62\xf3\x66\xf0\x48"[i % 8];
			if (instruction_decode(&instruction, (ElfVaddr){ 0 },
					       (guint8 *)bytes + i / 8 % 2, 15))
				mix_add_instruction(mix, &instruction, g_rand_int(random));
		}

		g_autoptr(GHashTable) table = table_of(mix);
		expect_identities(table);
	}
}

Test(mix, an_instruction_gets_sdes_counters)
{
	/* movsd xmm8, qword ptr [rdx+rax*8-0x8] */
	static const guint8 load[] = { 0xf2, 0x44, 0x0f, 0x10, 0x44, 0xc2, 0xf8 };
	g_autoptr(Mix) mix = mix_create();
	g_autoptr(GString) names = g_string_new(NULL);
	Instruction instruction;

	cr_assert(instruction_decode(&instruction, (ElfVaddr){ 0 }, load, sizeof(load)));
	mix_add_instruction(mix, &instruction, 3);

	g_autoptr(GArray) entries = mix_list(mix);
	for (guint i = 0; i < entries->len; i++)
		g_string_append_printf(names, "%s ", g_array_index(entries, MixEntry, i).name);
	cr_expect_str_eq(
		names->str,
		"mem-read-8 mem-read mem isa-ext-SSE2 isa-set-SSE2 category-DATAXFER ilen-7 "
		"scalar-simd sse-scalar legacy-prefixes-1 legacy-prefixes-and-escapes-2 "
		"rex_prefix rexr_prefix sib one-memops base_index_disp scale_8 memdisp8 "
		"dataxfer_fp_double_1 MOVSD_XMM ");
}

static char *read_reference(void)
{
	g_autofree char *path =
		g_strconcat(g_getenv("ROOT"), "/../shared/reference/sde-seidel.txt", NULL);
	char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		cr_skip_test("there is no reference output of SDE");
	return text;
}

Test(mix, lengths_and_extensions_agree_with_sde)
{
	g_autofree char *text = read_reference();
	guint checked = 0;

	for (char *line = text; (line = strstr(line, "\nXDIS ")); line++, checked++) {
		g_autofree char *copy = g_strndup(line + 1, 80);
		g_auto(GStrv) words = g_regex_split_simple(" +", copy, 0, 0);
		guint8 bytes[16] = { 0 };
		gsize length = strlen(words[3]) / 2;
		Instruction instruction;

		for (gsize i = 0; i < length; i++)
			bytes[i] = g_ascii_xdigit_value(words[3][2 * i]) << 4 |
				   g_ascii_xdigit_value(words[3][2 * i + 1]);
		cr_assert(instruction_decode(&instruction, (ElfVaddr){ 0 }, bytes, sizeof(bytes)));
		cr_expect_eq(instruction.info.length, length, "%s", copy);
		cr_expect_str_eq(mix_extension_name(&instruction), words[2], "%s", copy);
	}
	cr_expect_gt(checked, 100);
}

static void record_exactly(void)
{
	if (machine_cpu_identity().family == 0)
		cr_skip_test("the program is x86-64 assembly");
	shell("gcc -O2 -g -pthread -o counted \"$ROOT/tests/programs/counted.c\"");
	shell("perfd record --exact -- ./counted; test $? = 3");
}

Test(mix, exact_counts_are_the_programs_own)
{
	record_exactly();

	g_autoptr(json_t) mix = shell_json("perfd mix --function count_down --json");
	g_autoptr(json_t) report = shell_json("perfd report --json");
	const json_t *loop = report_find(report, "loops", "function", "count_down");
	const json_t *function = report_find(mix, "functions", "name", "count_down");

	/* 1,000 trips in the main thread, 200 in another and 30 in a child. */
	cr_expect_eq(report_number(json_object_get(mix, "opcodes"), "BSWAP"), 1230);
	cr_expect_eq(report_number(json_object_get(mix, "instructions"), "value"), 3 * 1230 + 3);
	cr_expect_eq(report_number(json_object_get(function, "calls"), "value"), 3);
	cr_expect_eq(report_number(json_object_get(loop, "iterations"), "value"), 1230);
	cr_expect_eq(report_number(json_object_get(loop, "trips"), "value"), 410);
	cr_expect(json_is_null(json_object_get(report, "cpu_seconds")));
	cr_expect(json_is_null(json_object_get(loop, "cycles_per_iteration")));
	shell("! perfd report | grep -w 'of the time'");
}

static char *list_sections(const char *path)
{
	return shell_output("grep -oE '^# ?(EMIT|END|FUNCTION|GLOBAL|STATS)[A-Z_ ]*' '%s' | "
			    "awk '!seen[$0]++'",
			    path);
}

Test(mix, the_export_has_sdes_sections_in_sdes_order)
{
	g_autofree char *reference = read_reference();

	g_file_set_contents("reference", reference, -1, NULL);
	record_exactly();
	shell("perfd export --format sde-mix -o ours");

	g_autofree char *ours = list_sections("ours");
	g_autofree char *theirs = list_sections("reference");
	cr_expect_str_eq(ours, theirs);
}

Test(mix, each_table_of_the_export_adds_up_and_so_do_the_threads)
{
	record_exactly();

	g_autofree char *text = shell_output("perfd export --format sde-mix");
	g_auto(GStrv) tables = g_strsplit(text, "# $", -1);
	guint64 in_threads = 0;

	for (guint i = 1; tables[i]; i++) {
		g_autoptr(GHashTable) table = table_create_empty();
		bool of_function = g_str_has_prefix(tables[i], "dynamic-counts-for");
		char *rest = strstr(tables[i], "count\n#\n") + strlen("count\n#\n");

		for (char *line; (line = strsep(&rest, "\n")) && *line && *line != '#';)
			g_hash_table_insert(
				table, g_strndup(line, strcspn(line, " ")),
				GSIZE_TO_POINTER(g_ascii_strtoull(strchr(line, ' '), NULL, 10)));
		if (!of_function || i % 16 == 0)
			expect_identities(table);
		if (!tables[i + 1])
			cr_expect_eq(sum_of(table, "\\*total"), in_threads);
		else if (!of_function)
			in_threads += sum_of(table, "\\*total");
	}
	cr_expect_gt(in_threads, 3 * 1230);
}

Test(mix, exact_says_what_valgrind_cannot_do)
{
	record_exactly();
	shell_expect_error(1, "cannot run an instruction",
			   "perfd record --exact -- ./counted avx512");
	shell_expect_error(1, "needs valgrind", "PATH=$BUILD perfd record --exact -- ./counted");
	shell_expect_error(2, "--exact takes a command", "perfd record --exact --pid 1");
}
