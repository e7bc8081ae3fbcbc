#include "analyze/counts/odometers/condition.h"

#include <math.h>

#define ANY_ORDER (CONDITION_LESS | CONDITION_EQUAL | CONDITION_GREATER)
/* No run is as long: such a bound stands for "until something else happens". */
#define MOST_TESTS 1e14

gint64 number_signed(Number number)
{
	return number.narrow ? (gint32)number.bits : (gint64)number.bits;
}

static Condition condition_when_taken(ZydisMnemonic jump)
{
	switch (jump) {
	case ZYDIS_MNEMONIC_JZ:
		return CONDITION_EQUAL;
	case ZYDIS_MNEMONIC_JNZ:
		return CONDITION_LESS | CONDITION_GREATER;
	case ZYDIS_MNEMONIC_JL:
	case ZYDIS_MNEMONIC_JS:
		return CONDITION_LESS;
	case ZYDIS_MNEMONIC_JLE:
		return CONDITION_LESS | CONDITION_EQUAL;
	case ZYDIS_MNEMONIC_JNL:
	case ZYDIS_MNEMONIC_JNS:
		return CONDITION_GREATER | CONDITION_EQUAL;
	case ZYDIS_MNEMONIC_JNLE:
		return CONDITION_GREATER;
	case ZYDIS_MNEMONIC_JB:
		return CONDITION_UNSIGNED | CONDITION_LESS;
	case ZYDIS_MNEMONIC_JBE:
		return CONDITION_UNSIGNED | CONDITION_LESS | CONDITION_EQUAL;
	case ZYDIS_MNEMONIC_JNB:
		return CONDITION_UNSIGNED | CONDITION_GREATER | CONDITION_EQUAL;
	case ZYDIS_MNEMONIC_JNBE:
		return CONDITION_UNSIGNED | CONDITION_GREATER;
	default:
		return 0;
	}
}

Condition condition_of_jump(ZydisMnemonic jump, const Comparison *flags, bool taken)
{
	Condition condition = condition_when_taken(jump);

	if (!condition || !flags->known || (condition & CONDITION_UNSIGNED && !flags->has_carry))
		return 0;
	return taken ? condition : condition ^ ANY_ORDER;
}

Condition condition_mirror(Condition condition)
{
	return (condition & (CONDITION_UNSIGNED | CONDITION_EQUAL)) |
	       (condition & CONDITION_LESS ? CONDITION_GREATER : 0) |
	       (condition & CONDITION_GREATER ? CONDITION_LESS : 0);
}

bool condition_implies(Condition premise, Condition condition)
{
	bool ignores_order = condition == condition_mirror(condition);

	return premise && !(premise & ~condition & ANY_ORDER) &&
	       (ignores_order || premise == CONDITION_EQUAL ||
		!((premise ^ condition) & CONDITION_UNSIGNED));
}

/* `kind` tells whether they are unsigned. */
static Condition compare(Condition kind, Number left, Number right)
{
	left.narrow = right.narrow = left.narrow || right.narrow;

	gint64 a = number_signed(left);
	gint64 b = number_signed(right);
	bool less = kind & CONDITION_UNSIGNED ? (guint64)a < (guint64)b : a < b;
	return a == b ? CONDITION_EQUAL : (less ? CONDITION_LESS : CONDITION_GREATER);
}

bool condition_holds(Condition condition, Number left, Number right)
{
	return condition & compare(condition, left, right);
}

static Number advance(Number first, Number step, guint64 times)
{
	return (Number){ true, first.narrow || step.narrow, first.bits + step.bits * times };
}

static Condition compare_at(Condition kind, const Race *race, guint64 test)
{
	return compare(kind, advance(race->left, race->left_step, test),
		       advance(race->right, race->right_step, test));
}

/* One side passes the other once at most. */
guint64 condition_count_holding(Condition condition, const Race *race, guint64 tests)
{
	Condition first = compare_at(condition, race, 0);
	Condition last = compare_at(condition, race, tests - 1);
	guint64 alike = 0;
	guint64 unlike = tests - 1;

	if (first == last)
		return condition & first ? tests : 0;
	while (alike + 1 < unlike) {
		guint64 middle = alike + (unlike - alike) / 2;

		*(compare_at(condition, race, middle) == first ? &alike : &unlike) = middle;
	}
	return (condition & first ? unlike : 0) +
	       !!(condition & compare_at(condition, race, unlike)) +
	       (condition & last ? tests - unlike - 1 : 0);
}

double condition_count_tests(Condition condition, Number gap, Number step)
{
	bool rises = number_signed(step) > 0;
	double pace = fabs((double)number_signed(step));
	Condition before = rises ? CONDITION_LESS : CONDITION_GREATER;
	Condition after = rises ? CONDITION_GREATER : CONDITION_LESS;
	double steps = 0;

	if (!gap.known || !step.known || pace == 0 || !(condition & before))
		return 0;
	gap.bits = rises ? -gap.bits : gap.bits;
	if (condition & after) {
		/* Only hitting the bound ends it, which a 32-bit counter may do after it wraps. */
		steps = (double)(gap.narrow ? (guint32)gap.bits : gap.bits) / pace;
		return steps == floor(steps) && steps < MOST_TESTS ? steps + 1 : 0;
	}
	steps = ceil(((double)number_signed(gap) + !!(condition & CONDITION_EQUAL)) / pace);
	/* Far past the bound at the start: the distance did not fit in a signed number. */
	return steps > -2 && steps < MOST_TESTS ? MAX(steps, 0) + 1 : 0;
}

bool condition_knows_jump(ZydisMnemonic jump)
{
	return condition_when_taken(jump) != 0;
}

bool condition_takes_jump(ZydisMnemonic jump, guint64 flags)
{
	Condition condition = condition_when_taken(jump);
	bool sign = flags & ZYDIS_CPUFLAG_SF;
	bool less = condition & CONDITION_UNSIGNED ? flags & ZYDIS_CPUFLAG_CF
						   : sign != !!(flags & ZYDIS_CPUFLAG_OF);

	if (jump == ZYDIS_MNEMONIC_JS || jump == ZYDIS_MNEMONIC_JNS)
		return sign == (jump == ZYDIS_MNEMONIC_JS);
	if (flags & ZYDIS_CPUFLAG_ZF)
		return condition & CONDITION_EQUAL;
	return condition & (less ? CONDITION_LESS : CONDITION_GREATER);
}
