#include "tests/support/example.h"

#include <criterion/criterion.h>
#include <elf.h>

#include "store/function_codec.h"
#include "store/schema.h"

#define PERIOD_NS 1000000
#define APPEND(array, elements) g_array_append_vals(array, elements, G_N_ELEMENTS(elements))

enum {
	HEAT_C,
	SCALE_H,
	RELAX,
	SCALE
};

const SessionRow example_session = {
	.name = "heat-100",
	.command = "heat",
	.pid = 100,
	.host = "node1",
	.cpu_vendor = "",
	.clock_hz = 3e9,
	.event = EVENT_CPU_CLOCK,
	.precise = true,
	.rate_hz = 1000,
	.cost = 0.006,
	.elapsed_seconds = 2,
	.complete = true,
	.ending = "stopped",
};

static void add_code(Function *function)
{
	static const guint8 code[] = {
		0x31, 0xc0,		/* 1000: xor %eax,%eax */
		0x31, 0xc9,		/* 1002: xor %ecx,%ecx */
		0xf2, 0x0f, 0x59, 0xc1, /* 1004: mulsd %xmm1,%xmm0 */
		0xf2, 0x0f, 0x58, 0xc2, /* 1008: addsd %xmm2,%xmm0 */
		0xff, 0xc9,		/* 100c: dec %ecx */
		0x75, 0xf4,		/* 100e: jne 1004 */
		0xff, 0xc8,		/* 1010: dec %eax */
		0x75, 0xee,		/* 1012: jne 1002 */
		0xc3,			/* 1014: ret */
	};
	static const ElfRange ranges[] = { { { 0x1000 }, sizeof(code) } };
	static const Block blocks[] = {
		{ { 0x1000 }, 2, 1, 0, 1, NO_INDEX, 0 },
		{ { 0x1002 }, 2, 1, 1, 1, 0, BLOCK_LOOP_ENTRY },
		{ { 0x1004 }, 12, 4, 2, 2, 1, BLOCK_LOOP_ENTRY },
		{ { 0x1010 }, 4, 2, 4, 2, 0, 0 },
		{ { 0x1014 }, 1, 1, 6, 0, NO_INDEX, BLOCK_RETURNS },
	};
	static const guint32 successors[] = { 1, 2, 2, 3, 1, 4 };
	static const Loop loops[] = {
		{ .parent = NO_INDEX,
		  .header = 1,
		  .statement = 1,
		  .first_line = 4,
		  .last_line = 7 },
		{ .parent = 0, .header = 2, .statement = 2, .first_line = 5, .last_line = 6 },
	};

	g_byte_array_append(function->code, code, sizeof(code));
	APPEND(function->ranges, ranges);
	APPEND(function->blocks, blocks);
	APPEND(function->successors, successors);
	APPEND(function->loops, loops);
}

static void add_lines(Function *function)
{
	static const Location locations[] = {
		{ RELAX, HEAT_C, 3, 0, NO_INDEX }, { RELAX, HEAT_C, 4, 0, NO_INDEX },
		{ RELAX, HEAT_C, 5, 0, NO_INDEX }, { RELAX, HEAT_C, 6, 0, NO_INDEX },
		{ SCALE, SCALE_H, 2, 0, 3 },	   { RELAX, HEAT_C, 0, 0, NO_INDEX },
		{ RELAX, HEAT_C, 8, 0, NO_INDEX },
	};
	static const Mark lines[] = {
		{ { 0x1000 }, 0 }, { { 0x1002 }, 1 }, { { 0x1004 }, 4 }, { { 0x1008 }, 3 },
		{ { 0x100c }, 5 }, { { 0x100e }, 2 }, { { 0x1010 }, 1 }, { { 0x1014 }, 6 },
	};
	g_autofree char *folder = g_get_current_dir();

	function->file = g_build_filename(folder, "heat.c", NULL);
	function->line = 2;
	g_ptr_array_add(function->strings, g_strdup(function->file));
	g_ptr_array_add(function->strings, g_build_filename(folder, "scale.h", NULL));
	g_ptr_array_add(function->strings, g_strdup("relax"));
	g_ptr_array_add(function->strings, g_strdup("scale"));
	APPEND(function->locations, locations);
	APPEND(function->lines, lines);
}

Function *example_function(void)
{
	Function *function = function_create();

	function->name = g_strdup("relax");
	function->machine = EM_X86_64;
	function->entry.value = 0x1000;
	add_code(function);
	add_lines(function);
	return function;
}

void example_put_rows(ProfileWriter *writer, const Function *function)
{
	static const struct {
		SiteRow site;
		guint thread;
		guint64 count;
	} places[] = {
		{ { 0, 0, { 0x1000 } }, 0, 20 },
		{ { 0, 0, { 0x1002 } }, 0, 80 },
		{ { 0, 0, { 0x1004 } }, 0, 500 },
		{ { 0, 0, { 0x1008 } }, 0, 100 },
		{ { 0, 0, { 0x100c } }, 0, 100 },
		{ { 1, NO_INDEX, { 0xffffffff81000000 } }, 1, 150 },
		{ { 0, NO_INDEX, { 0x2000 } }, 0, 50 },
	};
	g_autoptr(Function) standard = example_function();
	g_autoptr(GBytes) encoded = function_encode(function ? function : standard);

	profile_writer_put_module(writer, 0, &(ModuleRow){ .path = "/bin/heat" });
	profile_writer_put_module(writer, 1,
				  &(ModuleRow){ .kind = MODULE_KERNEL, .path = "[kernel]" });
	profile_writer_put_thread(writer, 0, &(ThreadRow){ 100, 100, .name = "heat" });
	profile_writer_put_thread(writer, 1, &(ThreadRow){ 100, 101, .name = "io" });
	profile_writer_put_function(writer, 0, 0, encoded);
	for (guint i = 0; i < G_N_ELEMENTS(places); i++) {
		SampleRow samples = { EVENT_CPU_CLOCK,
				      places[i].thread,
				      i,
				      places[i].count,
				      places[i].count * PERIOD_NS,
				      NO_FRAME,
				      false };

		profile_writer_put_site(writer, i, &places[i].site);
		profile_writer_add_samples(writer, &samples);
	}
}

void example_write(const char *path, const Function *function)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(ProfileWriter) writer = profile_writer_create(path, &example_session, &error);

	cr_assert(writer, "%s", error->message);
	example_put_rows(writer, function);
	cr_assert(profile_writer_commit(writer, false, &error), "%s", error->message);
}

void example_write_source(void)
{
	cr_assert(g_file_set_contents("heat.c",
				      "#include \"scale.h\"\n"
				      "double relax(double x) {\n"
				      "\tint i = 0;\n"
				      "\tfor (; i < N; i++) {\n"
				      "\t\tfor (int j = 0; j < N; j++)\n"
				      "\t\t\tx = scale(x) + 1;\n"
				      "\t}\n"
				      "\treturn x; }\n",
				      -1, NULL));
	cr_assert(g_file_set_contents("scale.h", "double scale(double x) {\n\treturn x * K;\n}\n",
				      -1, NULL));
}

void example_alter(const char *path, const char *sql)
{
	g_autoptr(sqlite3) database = NULL;

	cr_assert_eq(schema_open(path, SQLITE_OPEN_READWRITE, &database), SQLITE_OK);
	cr_assert_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK, "%s: %s", sql,
		     sqlite3_errmsg(database));
}
