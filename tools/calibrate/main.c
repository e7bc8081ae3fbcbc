/* Usage: calibrate FOLDER
 *
 * Times the CPU that it runs on, and writes corrections to that core's table as FOLDER/NAME.c.
 */
#include <stdio.h>

#include "tools/calibrate/fit.h"
#include "tools/host.h"

static const Form rival_forms[2][STUDY_RIVALS] = {
	{ { ZYDIS_MNEMONIC_IMUL, "qqi" }, { ZYDIS_MNEMONIC_RORX, "qqi" } },
	{ { ZYDIS_MNEMONIC_VMULPS, "xxx" },
	  { ZYDIS_MNEMONIC_VADDPS, "xxx" },
	  { ZYDIS_MNEMONIC_VPSLLW, "xxi" },
	  { ZYDIS_MNEMONIC_VPMULLW, "xxx" },
	  { ZYDIS_MNEMONIC_VPSHUFB, "xxx" },
	  { ZYDIS_MNEMONIC_VINSERTF128, "yyxi" } },
};

static void note_rival(Bench *bench, const Encoding *encoding)
{
	for (guint kind = 0; kind < G_N_ELEMENTS(rival_forms); kind++)
		for (guint i = 0; i < STUDY_RIVALS; i++)
			if (form_key(rival_forms[kind][i]) == form_key(encoding->form))
				bench->rivals[kind][i] =
					(Rival){ encoding, decoder_decode(bench->decoder,
									  &encoding->instruction) };
}

/* Round by round, so that a noisy spell spoils only a little of each form's timing. */
static GPtrArray *run_studies(Bench *bench, const GPtrArray *encodings)
{
	GPtrArray *studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_destroy);

	for (guint i = 0; i < encodings->len; i++) {
		Study *study = study_create(bench, encodings->pdata[i]);

		note_rival(bench, encodings->pdata[i]);
		if (study)
			g_ptr_array_add(studies, study);
	}
	for (guint round = 0; round < BODY_ROUNDS; round++)
		for (guint i = 0; i < studies->len; i++)
			study_run_alone(studies->pdata[i], round);
	for (guint i = 0; i < studies->len; i++)
		study_plan_mixes(bench, studies->pdata[i]);
	for (guint round = 0; round < BODY_ROUNDS; round++)
		for (guint i = 0; i < studies->len; i++)
			study_run_mixes(studies->pdata[i], round);
	return studies;
}

/* As table.h writes them. */
static void append_ports(GString *text, const Uarch *uarch, const PortUses *ports)
{
	for (guint i = 0; i < ports->count; i++) {
		const char *unit = NULL;

		g_string_append(text, i ? " " : "");
		if (ports->uses[i].uops > 1)
			g_string_append_printf(text, "%u*", ports->uses[i].uops);
		for (guint32 left = ports->uses[i].ports; left; left &= left - 1) {
			const char *name = uarch_port_name(uarch, __builtin_ctz(left));
			int length = (int)strcspn(name, "0123456789");

			if (!unit || strncmp(unit, name, length) != 0)
				g_string_append_printf(text, "%s%.*s", unit ? "|" : "", length,
						       name);
			g_string_append_printf(text, "%lX", strtoul(name + length, NULL, 10));
			unit = name;
		}
	}
}

static Study *find_twin(const GPtrArray *studies, Form form)
{
	guint64 key = form_key(form_with_registers(form));

	for (guint i = 0; key != form_key(form) && i < studies->len; i++) {
		Study *study = studies->pdata[i];

		if (form_key(study->encoding->form) == key)
			return study;
	}
	return NULL;
}

static void append_forms(GString *text, const Bench *bench, const GPtrArray *studies)
{
	g_string_append(text, "#define F(mnemonic, shape, ...) "
			      "{ { ZYDIS_MNEMONIC_##mnemonic, shape }, { __VA_ARGS__, false } }\n\n"
			      "/* Form, latency, uops, divider cycles, ports. */\n"
			      "static const MeasuredForm forms[] = {\n");
	for (guint i = 0; i < studies->len; i++) {
		Study *study = studies->pdata[i];
		const Form *form = &study->encoding->form;
		g_autofree char *name = g_ascii_strup(ZydisMnemonicGetString(form->mnemonic), -1);
		Timing timing;

		if (!fit_timing(bench, study, find_twin(studies, *form), &timing))
			continue;
		g_string_append_printf(text, "\tF(%s, \"%s\", %u, %u, %g, \"", name, form->shape,
				       timing.latency, timing.uops, timing.divider_cycles);
		append_ports(text, bench->uarch, &timing.ports);
		g_string_append(text, "\"),\n");
	}
	g_string_append(text, "};\n\n");
}

static void append_parameters(GString *text, const char *name, const Parameters *parameters)
{
#define APPEND(member) g_string_append_printf(text, "\t\t." #member " = %u,\n", parameters->member)
	g_string_append_printf(text, "const Measurements measured_%s = {\n\t.parameters = {\n",
			       name);
	APPEND(issue_width);
	APPEND(load_latency);
	APPEND(vector_load_latency);
	APPEND(scaled_index_delay);
	APPEND(to_vector_delay);
	APPEND(bypass_delay);
	APPEND(adder_delay);
	APPEND(crowding_delay);
	APPEND(forwarding_latency);
	APPEND(vector_forwarding_latency);
	APPEND(failed_forwarding_latency);
	g_string_append_printf(text, "\t\t.renames_memory = %s,\n",
			       parameters->renames_memory ? "true" : "false");
	g_string_append(text,
			"\t},\n\t.forms = forms,\n\t.form_count = G_N_ELEMENTS(forms),\n};\n");
#undef APPEND
}

static char *calibrate(const Uarch *host, const char *name)
{
	Uarch plain = *host;
	Bench bench = { .uarch = &plain, .machine = parameters_measure() };
	GString *text = g_string_new("");

	plain.measured = NULL;
	plain.parameters = bench.machine.parameters;
	bench.decoder = decoder_create(&plain);

	g_autoptr(GPtrArray) encodings = encodings_list();
	g_autoptr(GPtrArray) studies = run_studies(&bench, encodings);

	g_string_append_printf(
		text,
		"/* What %s was timed at, where that differs from its table.\n *\n"
		" * Written by tools/calibrate, from trials of %u forms; do not edit.\n"
		" */\n#include \"analyze/model/machine.h\"\n\n/* clang-format off */\n",
		uarch_display_name(host), studies->len);
	append_forms(text, &bench, studies);
	append_parameters(text, name, &bench.machine.parameters);
	decoder_destroy(bench.decoder);
	return g_string_free(text, FALSE);
}

int main(int argc, char **argv)
{
	bool is_nearest = false;
	const Uarch *host = host_uarch(&is_nearest);

	if (argc != 2) {
		fputs("Usage: calibrate FOLDER\n", stderr);
		return 2;
	}
	if (is_nearest) {
		fputs("calibrate: this CPU has no model of its own; add one, as docs/model.md "
		      "says\n",
		      stderr);
		return 1;
	}

	g_autoptr(GError) error = NULL;
	g_autofree char *name = g_strdelimit(g_strdup(uarch_name(host)), "-", '_');
	g_autofree char *path = g_strdup_printf("%s/%s.c", argv[1], name);
	g_autofree char *text = calibrate(host, name);

	if (!g_file_set_contents(path, text, -1, &error)) {
		fprintf(stderr, "calibrate: %s\n", error->message);
		return 1;
	}
	printf("Wrote %s.\n", path);
	if (!uarch_is_measured(host))
		printf("To use it, set .measured = &measured_%s in analyze/model/cpus/%s.c.\n",
		       name, name);
	return 0;
}
