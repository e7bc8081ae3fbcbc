/* The advice on calls of routines that have a cheaper form. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/support/expect.h"
#include "tests/support/puppet.h"
#include "tests/support/shell.h"

TestSuite(advice_calls, .init = puppet_prepare, .fini = scratch_leave);

static char *advise_on_call(const char *call)
{
	g_autofree char *source =
		g_strdup_printf("#include <math.h>\n"
				"#include <stdlib.h>\n"
				"#include <time.h>\n"
				"volatile double x = 1234.5, y;\n"
				"int main(void) {\n"
				"  while (clock() < CLOCKS_PER_SEC / 3)\n"
				"    for (int i = 0; i < 100000; i++) y = %s; }\n",
				call);

	cr_assert(g_file_set_contents("calls.c", source, -1, NULL));
	shell("gcc -O2 -g -o calls calls.c -lm && rm -f p && "
	      "perfd record --frequency 2000 -o p -- ./calls");
	return shell_output("COLUMNS=400 perfd report p");
}

Test(advice_calls, names_the_cheaper_form_and_a_vector_version_only_where_there_is_one)
{
	g_autofree char *remainder = advise_on_call("fmod(x, 0.7)");
	g_autofree char *draw = advise_on_call("rand()");
	g_autofree char *sine = advise_on_call("sin(x)");

	expect_text(remainder, "x - y * trunc(x / y).");
	expect_text(draw, "a small generator that inlines");
	cr_expect_null(strstr(draw, "vector version"));
	expect_text(sine, "or let the compiler call a vector version");
}
