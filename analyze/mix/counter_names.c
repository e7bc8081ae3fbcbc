/* How SDE spells each counter and opcode. */
#include "analyze/mix/counters.h"

#define AS_NAME(id, name) name,
static const char *const counter_names[] = { COUNTERS(AS_NAME) };

const char *counter_extension_name(ZydisISAExt extension)
{
	return extension == ZYDIS_ISA_EXT_AMD3DNOW_PREFETCH ? "3DNOW"
							    : ZydisISAExtGetString(extension);
}

static char *name_opcode(guint member)
{
	static const char *const before[1 << OPCODE_VARIANT_BITS] = {
		[VARIANT_REP] = "rep_", [VARIANT_REPE] = "repe_", [VARIANT_REPNE] = "repne_"
	};
	static const char *const after[1 << OPCODE_VARIANT_BITS] = {
		[VARIANT_LOCK] = "_lock", [VARIANT_NEAR] = "_near", [VARIANT_XMM] = "_xmm"
	};
	guint variant = member % (1 << OPCODE_VARIANT_BITS);
	g_autofree char *name = g_strconcat(before[variant] ?: "",
					    ZydisMnemonicGetString(member >> OPCODE_VARIANT_BITS),
					    after[variant], NULL);

	return g_ascii_strup(name, -1);
}

static char *name_elements(guint member)
{
	guint bits = (member >> ELEMENTS_FIELD_BITS) % (1 << ELEMENTS_FIELD_BITS);
	guint lanes = member % (1 << ELEMENTS_FIELD_BITS);

	if (!(member >> 2 * ELEMENTS_FIELD_BITS))
		return g_strdup_printf("i%u_%u", bits, lanes);
	return g_strdup_printf("fp_%s_%u",
			       bits == 64   ? "double"
			       : bits == 32 ? "single"
					    : "half",
			       lanes);
}

static char *name_member(Counter counter, guint member)
{
	const char *family = counter_names[counter];

	if (counter == COUNTER_OPCODE)
		return name_opcode(member);
	if (counter >= COUNTER_ELEMENTS)
		return name_elements(member);
	if (counter == COUNTER_EXTENSION)
		return g_strdup(counter_extension_name(member));
	if (counter == COUNTER_SET)
		return g_strdup(ZydisISASetGetString(member));
	if (counter == COUNTER_CATEGORY)
		return g_strdup(ZydisCategoryGetString(member));
	if (counter == COUNTER_PREFIXED_BRANCH)
		return g_strdelimit(g_strdup(ZydisCategoryGetString(member)), "_", '-');
	return strchr("-_", family[strlen(family) - 1]) ? g_strdup_printf("%u", member)
							: g_strdup("");
}

char *counter_name(CounterKey key)
{
	Counter counter = key >> COUNTER_MEMBER_BITS;
	g_autofree char *member = name_member(counter, key % (1 << COUNTER_MEMBER_BITS));

	return g_strconcat(counter_names[counter], member, NULL);
}
