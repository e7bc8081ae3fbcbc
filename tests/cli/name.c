#include "cli/view/name.h"

#include <criterion/criterion.h>

static void expect_short(const char *name, guint width, const char *expected)
{
	g_autofree char *shortened = name_shorten(name, width);

	cr_expect_str_eq(shortened, expected, "%s", shortened);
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
	expect_short("<core::Range<A> as core::Iterator>::next", 20, "<…>::next");
}

Test(name, the_bare_name_is_what_a_user_types)
{
	g_autofree char *bare = name_bare("int a::B<c::D>::run[abi:cxx11]<1>(int) [clone .cold]");

	cr_expect_str_eq(bare, "a::B::run");
}
