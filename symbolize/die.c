#include "symbolize/die.h"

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

const char *die_inherited_string(Dwarf_Die *die, guint name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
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
