/* C and C++ check each complex product for NaN, and then call a routine that rescues infinities. */
#include <fnmatch.h>

#include "analyze/advice/case.h"

static bool calls_rescue(const Case *loop)
{
	const Function *function = loop->facts->function;

	for (guint i = 0; i < function->callees->len; i++) {
		ElfVaddr call = g_array_index(function->callees, Mark, i).address;
		const char *callee = function_find_callee(function, call);
		gint block = function_find_block(function, call);

		if (callee && block != NO_INDEX && fnmatch("__mul[sdx]c3*", callee, 0) == 0 &&
		    function_loop_holds_block(function, loop->facts->loop, (guint)block))
			return true;
	}
	return false;
}

void advise_complex(Case *loop)
{
	const Value *first = NULL;

	BODY_FOR_EACH (value, &loop->body) {
		ZydisMnemonic mnemonic = value->instruction->info.mnemonic;

		if (mnemonic != ZYDIS_MNEMONIC_JP && mnemonic != ZYDIS_MNEMONIC_JNP)
			continue;
		case_drop(loop, value);
		first = first ? first : value;
	}
	if (!first || !case_takes_options(loop) || !calls_rescue(loop))
		return;
	/* With no call in its way, the compiler may do more than drop the checks. */
	loop->basis = GAIN_GUESSED;
	bool is_gcc = loop->build.compiler == COMPILER_GCC;
	Advice *advice = case_advise(
		loop, case_gain(loop), first->instruction->address,
		"Each complex product, as at %s, is checked for NaN, in case a factor was "
		"infinite. If none ever is, build with -fcx-fortran-rules%s.",
		value_place(loop, first).text,
		is_gcc ? "" : ", or before clang 18 with -ffast-math");

	if (advice)
		advice->is_for_build = true;
}
