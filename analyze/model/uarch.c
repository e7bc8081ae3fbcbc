#include "analyze/model/uarch.h"

#include <string.h>

#include "analyze/model/machine.h"

#define USUAL_STREAMED_BYTES_PER_CYCLE 8

static const Uarch *const uarchs[] = {
#define UARCH(name) &uarch_##name,
#include "analyze/model/cpus.def"
#undef UARCH
};

const Uarch *uarch_at(guint index)
{
	return index < G_N_ELEMENTS(uarchs) ? uarchs[index] : NULL;
}

const Uarch *uarch_find(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	for (guint i = 0; i < G_N_ELEMENTS(uarchs); i++) {
		g_auto(GStrv) aliases = g_strsplit(uarchs[i]->aliases ?: "", " ", -1);

		if (g_str_equal(lower, uarchs[i]->name) ||
		    g_strv_contains((const char *const *)aliases, lower))
			return uarchs[i];
	}
	return NULL;
}

static bool has_cpuid(const Uarch *uarch, guint family, guint model)
{
	for (guint i = 0; i < G_N_ELEMENTS(uarch->cpuids) && uarch->cpuids[i].family; i++) {
		const CpuidRange *range = &uarch->cpuids[i];

		if (range->family == family && model >= range->first_model &&
		    model <= range->last_model)
			return true;
	}
	return false;
}

static const Uarch *nearest_amd(guint family)
{
	if (family < 0x19)
		return &uarch_znver2;
	return family == 0x19 ? &uarch_znver4 : &uarch_znver5;
}

static const Uarch *nearest_intel(guint family, guint model)
{
	/* Family 15 is the Pentium 4; the families above it are newer than family 6. */
	if (family > 15)
		return &uarch_sapphirerapids;
	if (family != 6 || model < 0x4e)
		return &uarch_haswell;
	if (model < 0x8f)
		return &uarch_skylake;
	/* Granite Rapids has AVX-512, which the other new cores lack. */
	return model == 0xad || model == 0xae ? &uarch_sapphirerapids : &uarch_alderlake;
}

const Uarch *uarch_for_cpuid(const char *vendor, guint family, guint model, bool *is_nearest)
{
	bool is_amd = g_str_equal(vendor, "AuthenticAMD");
	bool is_intel = g_str_equal(vendor, "GenuineIntel");

	*is_nearest = false;
	for (guint i = 0; i < G_N_ELEMENTS(uarchs); i++)
		if ((uarchs[i]->vendor == VENDOR_AMD ? is_amd : is_intel) &&
		    has_cpuid(uarchs[i], family, model))
			return uarchs[i];

	*is_nearest = true;
	if (is_amd || g_str_equal(vendor, "HygonGenuine"))
		return nearest_amd(family);
	return is_intel ? nearest_intel(family, model) : &uarch_skylake;
}

const Parameters *uarch_parameters(const Uarch *uarch)
{
	return uarch->measured ? &uarch->measured->parameters : &uarch->parameters;
}

const char *uarch_name(const Uarch *uarch)
{
	return uarch->name;
}

const char *uarch_display_name(const Uarch *uarch)
{
	return uarch->display_name;
}

guint uarch_window_uops(const Uarch *uarch)
{
	return uarch->reorder_buffer_size;
}

guint uarch_issue_width(const Uarch *uarch)
{
	return uarch_parameters(uarch)->issue_width;
}

guint uarch_vector_bits(const Uarch *uarch)
{
	return uarch->vector_bits;
}

bool uarch_has_full_512(const Uarch *uarch)
{
	return uarch->has_full_512;
}

bool uarch_hides_spills(const Uarch *uarch)
{
	return uarch->hides_spills;
}

guint uarch_streamed_bytes_per_cycle(const Uarch *uarch)
{
	return uarch->streamed_bytes_per_cycle ?: USUAL_STREAMED_BYTES_PER_CYCLE;
}

guint uarch_port_count(const Uarch *uarch)
{
	guint count = 0;

	while (count < UARCH_MAX_PORTS && uarch->ports[count])
		count++;
	return count;
}

const char *uarch_port_name(const Uarch *uarch, guint port)
{
	return uarch->ports[port];
}

bool uarch_is_measured(const Uarch *uarch)
{
	return uarch->measured != NULL;
}
