#include "tools/calibrate/study.h"

#include <math.h>
#include <string.h>

#include "analyze/model/shortcut.h"

/* A multiple of each pool's size, so that no register is reused early at the loop's end. */
#define COPIES 60
/* Slower forms are microcode: their ports cannot be told apart. */
#define MAX_MIXED_CYCLES 4.5
#define MAX_PADDED_CYCLES 24

static bool is_plain_category(const Instruction *instruction)
{
	switch (instruction->info.meta.category) {
	case ZYDIS_CATEGORY_ADOX_ADCX:
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_BMI1:
	case ZYDIS_CATEGORY_BMI2:
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_CONVERT:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_LZCNT:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_SETCC:
	case ZYDIS_CATEGORY_SHIFT:
		return true;
	default:
		return instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA ||
		       instruction->info.mnemonic == ZYDIS_MNEMONIC_POPCNT ||
		       instruction->info.mnemonic == ZYDIS_MNEMONIC_CRC32;
	}
}

/* It finds a register or memory that the form writes without naming it. */
static const ZydisDecodedOperand *hidden_output(const Instruction *instruction)
{
	for (guint i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
		    (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		     operand->reg.value != ZYDIS_REGISTER_RFLAGS))
			return operand;
	}
	return NULL;
}

/* The one-operand multiplies and divides. */
static bool uses_accumulator(const Encoding *encoding)
{
	return encoding->instruction.info.meta.category == ZYDIS_CATEGORY_BINARY &&
	       hidden_output(&encoding->instruction) &&
	       (g_str_equal(encoding->form.shape, "d") || g_str_equal(encoding->form.shape, "q"));
}

static bool is_worth_timing(const Encoding *encoding, const Operation *operation)
{
	const char *shape = encoding->form.shape;

	if (!*shape || strpbrk(shape, "fpsM") || !timing_is_listed(encoding->form) ||
	    operation->origin >= COST_UNSUPPORTED ||
	    (operation->load.repeats && operation->store.repeats))
		return false;
	/* The model takes no timing for these from a table, unless a mask makes them other forms.
	 */
	if (shortcut_find(&encoding->instruction, encoding->form) != SHORTCUT_NONE)
		return false;
	/* Only its memory holds a float, so it would be tried against the wrong rivals. */
	if (encoding->instruction.info.meta.category == ZYDIS_CATEGORY_CONVERT &&
	    !operation->is_vector)
		return false;
	if (hidden_output(&encoding->instruction) && !uses_accumulator(encoding))
		return false;
	return operation->is_vector || is_plain_category(&encoding->instruction);
}

static bool chains_through_flags(const Encoding *encoding)
{
	const ZydisAccessedFlags *flags = encoding->instruction.info.cpu_flags;

	return flags && (flags->tested & flags->modified);
}

/* Returns the uops that it adds beside the form's, or -1. */
static int add_independent(GByteArray *body, const Encoding *encoding, guint n)
{
	int helpers = 0;

	if (uses_accumulator(encoding)) {
		body_add(body, "\x48\x89\xe8"); /* mov %rbp, %rax */
		helpers++;
	}
	if (uses_accumulator(encoding) || chains_through_flags(encoding)) {
		body_add(body, BODY_FILL "\x31\xd2"); /* xor %edx, %edx */
		helpers++;
	}
	return body_add_form(body, encoding, WIRING_INDEPENDENT, n) ? helpers : -1;
}

static char register_kind(char letter)
{
	if (letter && strchr("bwdq", letter))
		return 'q';
	return letter && strchr("xyz", letter) ? 'x' : letter;
}

/* Only a form whose result can feed its own input, at most through a move, has a latency trial. */
static void plan_latency(const Bench *bench, Study *study)
{
	const Encoding *encoding = study->encoding;
	const char *shape = encoding->form.shape;
	ZydisOperandActions actions = encoding->instruction.operands[0].actions;
	char output = register_kind(shape[0]), input = register_kind(shape[1]);
	bool is_closed = input == output || (actions & ZYDIS_OPERAND_ACTION_MASK_READ);
	bool needs_move = !is_closed && output == 'q' && input == 'x';
	bool has_two_kinds = output == 'x' && strpbrk(shape, "bwdq");

	if (strpbrk(shape, "BWDQXYZac") || has_two_kinds)
		return;
	if (!uses_accumulator(encoding) &&
	    (!(actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) || !(is_closed || needs_move)))
		return;
	study->latency = trial_of(COPIES);
	for (guint n = 0; n < COPIES; n++) {
		GByteArray *body = study->latency.body;

		if (uses_accumulator(encoding)) {
			body_add(body, "\x48\x09\xe8\x31\xd2"); /* or %rbp, %rax; xor %edx, %edx */
			body_add_form(body, encoding, WIRING_INDEPENDENT, n);
			study->helper_latency = 1;
		} else if (needs_move) {
			body_add_form(body, encoding, WIRING_CHAINED, 0);
			body_add(body, "\xc4\xc1\xf9\x6e\xd0"); /* vmovq %r8, %xmm2 */
			study->helper_latency = bench->machine.transfer_latency;
		} else {
			body_add_form(body, encoding, WIRING_CHAINED, n);
		}
	}
}

Study *study_create(const Bench *bench, const Encoding *encoding)
{
	Operation operation = decoder_decode(bench->decoder, &encoding->instruction);

	if (!is_worth_timing(encoding, &operation))
		return NULL;

	Study *study = g_new0(Study, 1);

	study->encoding = encoding;
	study->operation = operation;
	study->throughput = trial_of(COPIES);
	for (guint n = 0; n < COPIES; n++) {
		int helpers = add_independent(study->throughput.body, encoding, n);

		if (helpers < 0) {
			study_destroy(study);
			return NULL;
		}
		study->helper_uops = helpers;
	}
	plan_latency(bench, study);
	return study;
}

void study_destroy(Study *study)
{
	trial_deinit(&study->latency);
	trial_deinit(&study->paced_latency);
	trial_deinit(&study->throughput);
	trial_deinit(&study->padded);
	trial_deinit(&study->paced);
	for (guint i = 0; i < STUDY_RIVALS; i++)
		trial_deinit(&study->mixed[i]);
	g_free(study);
}

void study_run_alone(Study *study, guint round)
{
	trial_run(&study->throughput, round);
	trial_run(&study->latency, round);
}

static Trial padded_trial(const Study *study, guint nops)
{
	Trial trial = trial_of(nops > 14 ? 10 : 30);

	for (guint n = 0; n < trial.copies; n++) {
		add_independent(trial.body, study->encoding, n);
		for (guint i = 0; i < nops; i++)
			body_add(trial.body, BODY_NOP);
	}
	return trial;
}

/* Enough NOPs to outlast the form. With it they fill some cycles and a half, since a core may
 * waste the last slot of a cycle, and would then hide a uop. */
static guint count_padding(const Study *study, double cycles, guint width)
{
	guint nops = (guint)ceil(cycles * width * (study->operation.divider_cycles > 0 ? 1.25 : 1));

	for (nops += 2; (nops + study->helper_uops + study->operation.uops) % width != width / 2;)
		nops++;
	return nops;
}

/* A bare chain fills the scheduler, which on some cores slows a uop of one cycle. With NOPs for
 * a cycle and a half after each copy, the scheduler stays empty unless the form does need two. */
static void plan_paced_latency(const Bench *bench, Study *study)
{
	const Parameters *parameters = &bench->machine.parameters;

	if (!parameters->crowding_delay || !study->operation.is_vector ||
	    !(fabs(trial_cycles(&study->latency) - 1 - parameters->crowding_delay) < 0.3))
		return;
	study->paced_latency = trial_of(COPIES / 2);
	for (guint n = 0; n < COPIES / 2; n++) {
		body_add_form(study->paced_latency.body, study->encoding, WIRING_CHAINED, n);
		for (guint i = 1; i < parameters->issue_width * 3 / 2; i++)
			body_add(study->paced_latency.body, BODY_NOP);
	}
}

void study_plan_mixes(const Bench *bench, Study *study)
{
	double cycles = trial_cycles(&study->throughput);
	guint width = bench->machine.parameters.issue_width;

	plan_paced_latency(bench, study);
	/* With enough NOPs the front end is the limit, and the time tells the uops. */
	if (cycles < MAX_PADDED_CYCLES) {
		study->padding_uops = count_padding(study, cycles, width);
		study->padded = padded_trial(study, study->padding_uops);
	}
	/* A divider may take work at a steady pace faster than it takes a flood. */
	if (study->operation.divider_cycles > 0 && cycles > 2 && cycles < MAX_PADDED_CYCLES)
		study->paced =
			padded_trial(study, MAX((int)((guint)(cycles - 0.25) * width -
						      study->operation.uops - study->helper_uops),
						0));
	for (guint i = 0; i < STUDY_RIVALS && cycles < MAX_MIXED_CYCLES; i++) {
		const Rival *rival = &bench->rivals[study->operation.is_vector][i];

		/* Some cores stall when SSE code follows a write to a YMM register. */
		if (rival->encoding && strchr(rival->encoding->form.shape, 'y') &&
		    study->encoding->instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
			continue;
		if (!rival->encoding)
			continue;

		float rival_cycles =
			operation_cost(bench->uarch, &rival->operation).reciprocal_throughput;

		study->rival_copies[i] = MAX(lround(cycles / rival_cycles), 1);
		study->mixed[i] = trial_of(COPIES / 2);
		for (guint n = 0; n < COPIES / 2; n++) {
			add_independent(study->mixed[i].body, study->encoding, n);
			for (guint copy = 0; copy < study->rival_copies[i]; copy++)
				body_add_form(study->mixed[i].body, rival->encoding, WIRING_ASIDE,
					      0);
		}
	}
}

void study_run_mixes(Study *study, guint round)
{
	trial_run(&study->paced_latency, round);
	trial_run(&study->padded, round);
	trial_run(&study->paced, round);
	for (guint i = 0; i < STUDY_RIVALS; i++)
		trial_run(&study->mixed[i], round);
}
