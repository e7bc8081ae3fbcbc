#include <fcntl.h>

#include "base/fd.h"
#include "symbolize/demangle.h"
#include "symbolize/kallsyms.h"
#include "tests/symbolize/fixture.h"

TestSuite(symbols_names, .init = scratch_enter, .fini = scratch_leave);

Test(symbols_names, names_are_readable_and_clones_stay_apart)
{
	static const char *const cases[][2] = {
		{ "d", "d" },
		{ "tail_", "tail_" },
		{ "_Znot", "_Znot" },
		{ "sum.isra.0", "sum.isra.0" },
		{ "_Z3sumPdi.constprop.1", "sum(double*, int) [clone .constprop.1]" },
		{ "_ZN4heat5relax17h0123456789abcdefE", "heat::relax" },
		{ "_ZN4heat7a..b..c17h0123456789abcdefE.llvm.123",
		  "heat::a::b::c [clone .llvm.123]" },
		{ "_RNvCs1234_4heat5relax", "heat::relax" },
		{ "_RNvCs1234_4heat5relax.llvm.123", "heat::relax [clone .llvm.123]" },
		{ "__grid_MOD_relax._omp_fn.2", "grid::relax [OpenMP region 2]" },
		{ "main.omp_outlined", "main [OpenMP region 0]" },
		{ "_Z1fv.omp_outlined_debug__.3", "f() [OpenMP region 3 body]" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = demangle(cases[i][0], NULL);

		cr_expect_str_eq(name, cases[i][1]);
	}
}

Test(symbols_names, a_long_template_is_demangled)
{
	g_autoptr(GString) symbol = g_string_new("_Z1fI");

	for (guint i = 0; i < 500; i++)
		g_string_append_printf(symbol, "8Type%04u", i);
	g_string_append(symbol, "Evv");

	g_autofree char *name = demangle(symbol->str, NULL);
	cr_expect(g_str_has_prefix(name, "void f<Type0000, Type0001, "));
	cr_expect(g_str_has_suffix(name, ", Type0499>()"));
}

Test(symbols_names, a_name_that_would_explode_is_shown_whole)
{
	g_autoptr(GString) doubling = g_string_new("_Z1f1a1bIS_S_E");
	g_autofree char *pointers = g_strnfill(16000, 'P');
	g_autofree char *deep = g_strconcat("_Z1f", pointers, "i", NULL);

	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		g_string_append_printf(doubling, "S0_IS%c_S%c_E", *last, *last);

	g_autofree char *doubling_name = demangle(doubling->str, NULL);
	g_autofree char *deep_name = demangle(deep, NULL);
	cr_expect(g_str_equal(doubling_name, doubling->str));
	cr_expect(g_str_equal(deep_name, deep));
}

static Kallsyms *read_kallsyms(const char *text, GError **error)
{
	fixture_write("kallsyms", text);

	g_auto(Fd) fd = open("kallsyms", O_RDONLY | O_CLOEXEC);
	return kallsyms_create(fd, error);
}

Test(symbols_names, a_kernel_function_runs_to_the_next_symbol)
{
	g_autoptr(Kallsyms) kallsyms = read_kallsyms("ffffffffc0000000 t xfs_read\t[xfs]\n"
						     "ffffffff81000000 T _stext\n"
						     "ffffffff81000000 T startup\n"
						     "ffffffff81000040 T _etext\n"
						     "ffffffff82000000 D jiffies\n",
						     NULL);

	const ImageFunction *first =
		kallsyms_find_function(kallsyms, (ElfVaddr){ 0xffffffff8100003f });
	cr_expect_str_eq(first->name, "startup");
	cr_expect_eq(first->ranges[0].size_bytes, 0x40);
	cr_expect_str_eq(kallsyms_find_function(kallsyms, (ElfVaddr){ 0xffffffffc0000010 })->name,
			 "xfs_read");
	cr_expect_null(kallsyms_find_function(kallsyms, (ElfVaddr){ 0xffffffff81000040 }));
	cr_expect_null(kallsyms_find_function(kallsyms, (ElfVaddr){ 0xffffffff82000000 }));
	cr_expect_null(kallsyms_find_function(kallsyms, (ElfVaddr){ 0x1000 }));
}

Test(symbols_names, hidden_kernel_addresses_are_an_error)
{
	g_autoptr(GError) error = NULL;

	cr_assert_null(read_kallsyms("0000000000000000 T startup\n", &error));
	cr_expect(strstr(error->message, "kptr_restrict"));
}
