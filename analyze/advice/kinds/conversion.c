/* Floats that are widened to doubles, worked on, and narrowed again. */
#include "analyze/advice/case.h"

static bool converts(const Value *value, const char *scalar, const char *packed)
{
	const char *name = ZydisMnemonicGetString(value->instruction->info.mnemonic);

	return value->is_vector &&
	       (g_str_has_suffix(name, scalar) || g_str_has_suffix(name, packed));
}

void advise_conversion(Case *loop)
{
	const Value *widens = NULL;
	const Value *narrows = NULL;

	BODY_FOR_EACH (value, &loop->body) {
		if (converts(value, "ss2sd", "ps2pd"))
			widens = value;
		else if (converts(value, "sd2ss", "pd2ps"))
			narrows = value;
		else
			continue;
		/* Its load or store would stay. */
		*case_scale(loop, value) = (InstructionScale){ value->access ? 0.5F : 0, 0 };
	}
	/* One way alone is a deliberate change of precision. */
	if (!widens || !narrows)
		return;
	case_advise(loop, case_gain(loop), narrows->instruction->address,
		    "At %s single-precision values are converted to double and back. Keep to one "
		    "type%s.",
		    value_place(loop, narrows).text,
		    loop->build.is_fortran
			    ? ": look for double-precision constants and variables"
			    : ": look for constants such as 0.5 for 0.5f, and sqrt for sqrtf");
}
