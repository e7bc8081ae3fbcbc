#include "analyze/advice/build.h"

static Compiler find_compiler(const char *producer)
{
	if (g_str_has_prefix(producer, "GNU AS") || g_str_has_prefix(producer, "NASM") ||
	    g_str_has_prefix(producer, "yasm"))
		return COMPILER_ASSEMBLER;
	if (g_str_has_prefix(producer, "GNU "))
		return COMPILER_GCC;
	if (strstr(producer, "clang version") || strstr(producer, "flang"))
		return COMPILER_CLANG;
	return COMPILER_OTHER;
}

static bool is_one_of(const char *word, const char *const *words)
{
	return g_strv_contains(words, word);
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){ __VA_ARGS__, NULL })

/* The last of conflicting options wins, as it does for the compiler. */
static void read_option(Build *build, const char *option, int *vectorize)
{
	build->has_options = true;
	if (g_str_has_prefix(option, "-O"))
		g_strlcpy(build->level, option, sizeof(build->level));
	if (g_str_has_prefix(option, "-march="))
		build->targets_cpu = !IS_ONE_OF(option, "-march=x86-64", "-march=x86-64-v2");
	if (g_str_has_prefix(option, "-mavx") && !strstr(option, "split"))
		build->targets_cpu = true;
	if (IS_ONE_OF(option, "-Ofast", "-ffast-math", "-fassociative-math",
		      "-funsafe-math-optimizations"))
		build->reassociates = true;
	if (IS_ONE_OF(option, "-Ofast", "-ffast-math", "-fno-trapping-math",
		      "-funsafe-math-optimizations"))
		build->ignores_traps = true;
	if (IS_ONE_OF(option, "-ftree-vectorize", "-ftree-loop-vectorize", "-fvectorize"))
		*vectorize = 1;
	if (IS_ONE_OF(option, "-fno-tree-vectorize", "-fno-tree-loop-vectorize", "-fno-vectorize"))
		*vectorize = -1;
}

Build build_parse(const char *producer)
{
	int vectorize = 0;

	if (!producer)
		return (Build){ 0 };
	g_auto(GStrv) words = g_strsplit(producer, " ", -1);
	const Build without_options = {
		.compiler = find_compiler(producer),
		.is_fortran = strstr(producer, "Fortran") || strstr(producer, "flang"),
		.is_rust = strstr(producer, "rustc"),
		.is_go = g_str_has_prefix(producer, "Go"),
	};
	Build build = without_options;

	g_strlcpy(build.level, "-O0", sizeof(build.level));
	if (build.compiler == COMPILER_GCC || build.compiler == COMPILER_CLANG)
		for (char **word = words; *word; word++)
			if (**word == '-')
				read_option(&build, *word, &vectorize);
	/* Code made at link time lists the linker's options, which need not have the level. */
	if (!build.has_options ||
	    (g_str_has_prefix(producer, "GNU GIMPLE") && !strstr(producer, " -O")))
		return without_options;

	build.is_unoptimized = IS_ONE_OF(build.level, "-O0", "-Og");
	build.is_below_o2 = build.is_unoptimized || IS_ONE_OF(build.level, "-O", "-O1");
	if (vectorize)
		build.vectorizes = vectorize > 0 && !build.is_unoptimized;
	else
		build.vectorizes = IS_ONE_OF(build.level, "-O3", "-Ofast") ||
				   (build.compiler == COMPILER_CLANG && !build.is_below_o2);
	return build;
}
