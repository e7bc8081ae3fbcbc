#include "tests/symbolize/fixture.h"

static void enter_with_object(void)
{
	scratch_enter();
	fixture_write("f.s",
		      ".skip 0xab\n.globl f\nf: ret\n.globl \"e\033[2J\"\n\"e\033[2J\": ret\n");
	shell("as f.s -o f.o");
}

TestSuite(symbols_command, .init = enter_with_object, .fini = scratch_leave);

Test(symbols_command, untidy_input_reads_as_clean_input)
{
	g_autofree char *out = shell_output(
		"printf '\\357\\273\\2770xab\\r\\n\\n  0XAB \\rAb\\n0' | perfd symbolize -e f.o");

	cr_expect_str_eq(out, "f\n??:0:0\n\nf\n??:0:0\n\nf\n??:0:0\n\n??\n??:0:0\n\n");
}

Test(symbols_command, each_answer_comes_before_the_next_question)
{
	g_autofree char *out = shell_output("mkfifo answers && exec 3>&1 && "
					    "{ echo ab; head -n 1 <answers >&3; true; } | timeout "
					    "60 perfd symbolize -e f.o 1<>answers");

	cr_expect_str_eq(out, "f\n");
}

Test(symbols_command, a_terminal_obeys_no_name)
{
	g_autofree char *out = shell_output("perfd symbolize -e f.o ac af");

	cr_expect(strstr(out, "e\\x1b[2J\n"), "%s", out);
	cr_expect_null(strchr(out, '\033'));
}

Test(symbols_command, json_has_null_for_what_is_unknown)
{
	g_autoptr(json_t) document = shell_json("perfd symbolize --json -e f.o ab");
	const char *address = NULL, *function = NULL;

	cr_assert_eq(json_unpack(document, "{s[{ss s[{ss sn sn}]}]}", "addresses", "address",
				 &address, "frames", "function", &function, "file", "line"),
		     0);
	cr_expect_str_eq(address, "0xab");
	cr_expect_str_eq(function, "f");
}

Test(symbols_command, bad_input_gets_one_line)
{
	static const struct {
		const char *command;
		int status;
		const char *cause;
	} cases[] = {
		{ "perfd symbolize", 2, "-e BINARY" },
		{ "perfd symbolize -e absent", 1, "No such file" },
		{ "perfd symbolize -e f.s", 1, "not an ELF file" },
		{ ": >empty && perfd symbolize -e empty", 1, "not an ELF file" },
		{ "mkfifo pipe && perfd symbolize -e pipe", 1, "not a regular file" },
		{ "perfd symbolize -e f.o main", 1, "'main' is not an address" },
		{ "perfd symbolize -e f.o 10000000000000000", 1, "not an address" },
		{ "head -c 9999 /dev/zero | perfd symbolize -e f.o", 1, "NUL" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Outcome) outcome = shell_try("%s", cases[i].command);

		cr_expect_eq(outcome.status, cases[i].status, "%s", cases[i].command);
		cr_expect(strstr(outcome.err, cases[i].cause), "%s", outcome.err);
		cr_expect_eq(strchr(outcome.err, '\n'), strrchr(outcome.err, '\n'));
	}
}
