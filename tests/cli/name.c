#include "cli/view/name.h"

#include <criterion/criterion.h>

#include "analyze/origin.h"
#include "cli/text/format.h"

static void expect_short(const char *name, guint width, const char *expected)
{
	g_autofree char *shortened = name_shorten(name, width);

	cr_expect_str_eq(shortened, expected, "%s", shortened);
}

Test(name, loses_the_hash_of_link_time_optimization)
{
	expect_short("decay.llvm.1930976557", 80, "decay");
	expect_short("a::run() [clone .llvm.364393]", 80, "a::run()");
	expect_short("org.llvm.Main", 80, "org.llvm.Main");
}

Test(name, loses_parameters_then_template_arguments_then_namespaces)
{
	const char *name = "void md::Pair<double, 3>::compute<true>(int, std::vector<int>&) const";

	expect_short(name, 80, name);
	expect_short(name, 50, "void md::Pair<double, 3>::compute<true>");
	expect_short(name, 30, "md::Pair<…>::compute<…>");
	expect_short(name, 20, "Pair<…>::compute<…>");
	expect_short(name, 12, "compute<…>");
	expect_short("md::HalfBinNewton::build(int)", 14, "…Newton::build");
	expect_short(name, 9, "compute");
	expect_short(name, 6, "compu…");
}

Test(name, keeps_operators_lambdas_and_clones_apart)
{
	expect_short("Less<long long>::operator()(int, int)", 20, "Less<…>::operator()");
	expect_short("Out& operator<< <long long>(Out&, long long)", 16, "operator<< <…>");
	expect_short("Pointer<long>::operator->() const", 22, "Pointer<…>::operator->");
	expect_short("main::{lambda(int)#2}::operator()(int) const", 30,
		     "main::{lambda#2}::operator()");
	expect_short("(anonymous namespace)::f(int) [clone .isra.0]", 20, "f.isra.0");
	expect_short("<core::Range<A> as core::Iterator>::next", 20, "core::Range<…>::next");
	expect_short("<&mut fmt::Out<fn() -> u8> as fmt::Write>::write", 20, "fmt::Out<…>::write");
}

Test(name, one_of_go_loses_its_package_first)
{
	g_autofree char *bare = name_bare("main.(*Heap).Push");

	expect_short("go/printer.(*printer).declList", 21, "….(*printer).declList");
	cr_expect_str_eq(bare, "main.(*Heap).Push");
}

Test(name, a_routine_of_the_c_library_goes_by_its_public_name)
{
	static const char *const names[][2] = { { "__memcmp_avx2_movbe", "memcmp" },
						{ "__ieee754_exp_fma", "exp" },
						{ "__libc_read", "__libc_read" },
						{ "blur_avx2", "blur_avx2" } };

	for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = name_of_routine(names[i][0]);

		cr_expect_str_eq(name, names[i][1]);
	}
}

Test(name, a_rust_module_s_file_goes_with_its_folder)
{
	cr_expect_str_eq(origin_file_name("/src/deflate/mod.rs"), "deflate/mod.rs");
	cr_expect_str_eq(origin_file_name("/src/deflate/core.rs"), "core.rs");
	cr_expect(origin_is_system("/rustc/59807616e/library/core/src/cmp.rs"));
}

Test(name, a_loop_s_place_loses_its_last_line_or_its_module_first)
{
	g_autofree char *lines = format_shorten_loop_place("contact-solver.cpp:299-606", 22);
	g_autofree char *address = format_shorten_loop_place("libopenblasp-r0.3.21+0x17150a0", 22);

	cr_expect_str_eq(lines, "contact-solver.cpp:299");
	cr_expect_str_eq(address, "0x17150a0");
}

Test(name, the_bare_name_is_what_a_user_types)
{
	g_autofree char *bare = name_bare("int a::B<c::D>::run[abi:cxx11]<1>(int) [clone .cold]");

	cr_expect_str_eq(bare, "a::B::run");
}
