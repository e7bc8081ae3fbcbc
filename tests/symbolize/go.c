/* Go programs, whose own table names their code after stripping. */
#include "base/unwind_table.h"
#include "symbolize/elf_file.h"
#include "tests/symbolize/fixture.h"

static void enter_with_go(void)
{
	fixture_enter();
	/* The packages that it imports take seconds to compile, so their cache outlives the test.
	 */
	g_autofree char *cache = g_build_filename(g_getenv("BUILD"), "go-cache", NULL);
	g_setenv("GOCACHE", cache, TRUE);
}

TestSuite(symbols_go, .init = enter_with_go, .fini = scratch_leave);

static void build(const char *options)
{
	if (!shell_succeeds("command -v go"))
		cr_skip_test("it needs Go: install golang-go");
	shell("go build %s -o full spin.go && strip -o app full", options);
}

static void expect_named_code(const char *options)
{
	build(options);

	g_autoptr(Image) image = fixture_open("app");
	const ImageFunction *spin = fixture_function(image, fixture_address("full", "main.spin"));
	g_autofree char *size = shell_output("nm -S full | awk '$4 == \"main.spin\" { print $2 }'");

	cr_expect_str_eq(spin->name, "main.spin");
	cr_expect_eq(spin->ranges[0].size_bytes, g_ascii_strtoull(size, NULL, 16));
	cr_expect(fixture_has_chain(image, "main.spin", "main.scramble<main.step<main.spin"));
	cr_expect_null(image_note(image));
}

Test(symbols_go, a_stripped_program_has_functions_lines_and_inlined_calls)
{
	expect_named_code("");
}

Test(symbols_go, so_has_one_that_is_position_independent)
{
	expect_named_code("-buildmode=pie");
}

Test(symbols_go, so_has_one_from_a_linker_that_leaves_pointers_to_relocations)
{
	expect_named_code("-buildmode=pie -ldflags='-linkmode=external -extldflags=-fuse-ld=lld'");
}

static void read_all(const char *path)
{
	g_autoptr(Image) image = fixture_open(path);
	g_autoptr(GPtrArray) functions = image_list_functions(image);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ImageFrame));
	g_autoptr(GArray) rows = image_read_unwind_rows(image);

	cr_assert(unwind_table_is_sound(unwind_rows_table(rows)));
	for (guint i = 0; i < functions->len; i += 8) {
		const ImageFunction *function = functions->pdata[i];

		for (ElfVaddr at = function->entry, next;
		     elf_range_contains(function->ranges[0], at); at = next) {
			next = image_find_frames(image, at, frames);
			cr_assert_gt(next.value, at.value);
		}
	}
}

Test(symbols_go, a_damaged_table_gives_answers_that_end)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	build("");

	g_autoptr(ElfFile) file = elf_file_open(-1, "app");
	const GElf_Shdr *table = &elf_file_find_section(file, ".gopclntab")->header;
	Bytes whole = elf_file_contents(file);
	for (guint round = 0; round < 20; round++) {
		g_autofree char *copy = g_memdup2(whole.data, whole.size_bytes);

		for (guint i = 0; i < 200 * round; i++)
			copy[table->sh_offset + g_rand_int(random) % table->sh_size] =
				(char)g_rand_int(random);
		cr_assert(g_file_set_contents_full("damaged", copy, (gssize)whole.size_bytes,
						   G_FILE_SET_CONTENTS_NONE, 0600, NULL));
		read_all("damaged");
	}
}

Test(symbols_go, growing_the_stack_is_no_loop)
{
	build("");

	g_autofree char *lines =
		shell_output("perfd analyze app --function main.run --json | grep -c '\"level\"'");
	cr_expect_str_eq(lines, "1\n");
}

Test(symbols_go, stacks_lead_from_the_hot_loop_to_the_goroutines_start)
{
	build("");
	shell("perfd record -o go.perfd -- ./app 300");

	g_autofree char *stacks = shell_output("perfd export -i go.perfd --format folded");
	cr_expect(g_regex_match_simple("runtime.goexit;runtime.main;main.main;main.run;.*main.spin",
				       stacks, 0, 0),
		  "%s", stacks);
	cr_expect_not(g_regex_match_simple("broken.*main.spin", stacks, 0, 0), "%s", stacks);
}
