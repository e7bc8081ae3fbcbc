#include "symbolize/die.h"

/* Real chains have two or three links; a damaged one may be a circle. */
#define MAX_LINKS 16

uint64_t die_number(Dwarf_Die *die, guint name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

const char *die_string(Dwarf_Die *die, guint name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

bool die_follow(Dwarf_Die *die, guint name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute))
		return false;
	/* libdw 0.188 looks for the target of DWARF 5's forms in the wrong file. */
	if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8)
		attribute.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&attribute, target) != NULL;
}

Dwarf_Attribute *die_inherited(Dwarf_Die *die, guint name, Dwarf_Attribute *attribute)
{
	Dwarf_Die holder = *die;

	for (guint links = 0; links < MAX_LINKS; links++) {
		if (dwarf_attr(&holder, name, attribute))
			return attribute;
		if (!die_follow(&holder, DW_AT_abstract_origin, &holder) &&
		    !die_follow(&holder, DW_AT_specification, &holder))
			break;
	}
	return NULL;
}

const char *die_inherited_string(Dwarf_Die *die, guint name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(die_inherited(die, name, &attribute));
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_inherited_string(die, DW_AT_linkage_name);

	return name ? name : die_inherited_string(die, DW_AT_MIPS_linkage_name);
}

void die_append_ranges(Dwarf_Die *die, GArray *ranges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		ElfRange range = { { start }, end - start };

		if (start < end)
			g_array_append_val(ranges, range);
	}
}
