#include "tools/calibrate/body.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/stopwatch.h"

#define CODE_BYTES 65536
#define RUN_CYCLES 12000
#define SUSTAIN_CYCLES 300000
#define FLUSH_DENORMALS 0x8040

/* Numbers of registers of one kind. */
typedef struct {
	guint8 first_target, target_count;
	guint8 aside;
	guint8 sources[3];
} Pool;

static const Pool *pool_of(ZydisRegisterClass class)
{
	static const Pool general = { 8, BODY_GENERAL_CHAINS, 14, { 6, 5, 3 } };
	static const Pool vector = { 1, 10, 11, { 12, 13, 14 } };
	static const Pool mask = { 2, 4, 0, { 6, 7, 6 } };

	if (class <= ZYDIS_REGCLASS_GPR64)
		return &general;
	return class == ZYDIS_REGCLASS_MASK ? &mask : &vector;
}

static ZydisRegister register_of(ZydisRegisterClass class, guint number)
{
	/* Zydis numbers AH to BH before SPL. */
	return ZydisRegisterEncode(class, class == ZYDIS_REGCLASS_GPR8 && number >= 4 ? number + 4
										      : number);
}

static void wire_memory(ZydisEncoderOperand *operand, const ZydisDecodedOperand *decoded, guint n)
{
	bool is_vsib = decoded->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
	ZydisRegisterClass index_class = ZydisRegisterGetClass(operand->mem.index);

	operand->mem.base = ZYDIS_REGISTER_RDI;
	/* Side by side, since some cores store twice a cycle only within one cache line. */
	operand->mem.displacement = decoded->size / 8 * (n % 16);
	if (operand->mem.index)
		operand->mem.index = is_vsib ? register_of(index_class, 15) : ZYDIS_REGISTER_RSI;
}

static void wire(ZydisEncoderRequest *request, const Instruction *instruction, Wiring wiring,
		 guint n)
{
	bool reads_target = instruction->operands[0].actions &
			    (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
	bool needs_link = wiring == WIRING_CHAINED && !reads_target;
	/* The chain goes through the data, which in these two comes after the indexes. */
	guint link = request->mnemonic == ZYDIS_MNEMONIC_VPERMD ||
		     request->mnemonic == ZYDIS_MNEMONIC_VPERMPS;
	guint targets = 0, sources = 0;

	for (guint i = 0; i < request->operand_count; i++) {
		const ZydisDecodedOperand *decoded = &instruction->operands[i];
		ZydisEncoderOperand *operand = &request->operands[i];

		if (decoded->type == ZYDIS_OPERAND_TYPE_MEMORY)
			wire_memory(operand, decoded, n);
		if (decoded->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			operand->imm.u = 3;
		if (decoded->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    decoded->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
		    decoded->encoding == ZYDIS_OPERAND_ENCODING_MASK)
			continue;

		ZydisRegisterClass class = ZydisRegisterGetClass(decoded->reg.value);
		const Pool *pool = pool_of(class);
		guint number = pool->first_target;

		if (!(decoded->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
			number = needs_link && sources == link ? number + (n + 1) % 2
							       : pool->sources[sources % 3];
			sources++;
		} else if (wiring == WIRING_INDEPENDENT) {
			number += (n + targets++ * pool->target_count / 2) % pool->target_count;
		} else if (wiring == WIRING_CHAINED) {
			number += 2 * targets++ + (reads_target ? 0 : n % 2);
		} else {
			number = pool->aside;
		}
		operand->reg.value = register_of(class, number);
	}
}

bool body_add_form(GByteArray *body, const Encoding *encoding, Wiring wiring, guint n)
{
	const Instruction *instruction = &encoding->instruction;
	guint8 code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZyanUSize size_bytes = sizeof(code);
	ZydisEncoderRequest request;

	if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &instruction->info, instruction->operands,
		    instruction->info.operand_count_visible, &request)))
		return false;
	wire(&request, instruction, wiring, n);
	if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, code, &size_bytes)))
		return false;
	g_byte_array_append(body, code, size_bytes);
	return true;
}

Trial trial_of(guint copies)
{
	return (Trial){ .body = g_byte_array_new(), .copies = copies };
}

void trial_deinit(Trial *trial)
{
	g_clear_pointer(&trial->body, g_byte_array_unref);
}

typedef struct {
	guint8 *code;
	guint64 turns;
	_Alignas(64) guint64 memory[512];
} Launch;

static void launch(G_GNUC_UNUSED void *data)
{
#ifdef __x86_64__
	Launch *launch = data;
	void *memory = launch->memory, *code = launch->code;
	guint64 turns = launch->turns;

	/* Chains of products run down to denormals, which are slow unless flushed to zero. */
	__builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | FLUSH_DENORMALS);
	/* It steps over the red zone before it pushes. */
	__asm__ volatile("sub $128, %%rsp; push %%rbp; mov %%rcx, %%r15; vzeroall\n"
			 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14\n"
			 "vmovups 3072(%%rdi), %%xmm\\n\n.endr\n"
			 ".irp r,rbx,rcx,rdx,r8,r9,r10,r11,r12,r13,r14\nmov $5, %%\\r\n.endr\n"
			 "mov $13, %%esi; mov $0x7654321, %%ebp; call *%%rax\n"
			 "vzeroupper; pop %%rbp; add $128, %%rsp"
			 : "+D"(memory), "+a"(code), "+c"(turns)
			 :
			 : "rbx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
			   "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
			   "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
			   "memory", "cc");
#endif
}

static guint8 *map_loop(const GByteArray *body)
{
	/* dec %r15; jnz to the start; ret */
	guint8 end[] = { 0x49, 0xff, 0xcf, 0x0f, 0x85, 0, 0, 0, 0, 0xc3 };
	gint32 back_bytes = -(gint32)(body->len + sizeof(end) - 1);
	guint8 *code =
		mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	g_assert(code != MAP_FAILED && body->len + sizeof(end) <= CODE_BYTES);
	memcpy(&end[5], &back_bytes, sizeof(back_bytes));
	memcpy(code, body->data, body->len);
	memcpy(code + body->len, end, sizeof(end));
	mprotect(code, CODE_BYTES, PROT_READ | PROT_EXEC);
	return code;
}

static void time_loop(Trial *trial, guint round, guint8 *code)
{
	Launch run = { .code = code, .turns = 4 };

	/* Near 1 as a double, and as either float. */
	for (guint i = 0; i < G_N_ELEMENTS(run.memory); i++)
		run.memory[i] = 0x3ff000003f800001;
	run.memory[256] = (guint64)run.memory;

	double few_cycles = stopwatch_cycles(launch, &run, 0);

	if (!trial->turns)
		trial->turns = (guint)ceil(RUN_CYCLES * 4 / MAX(few_cycles, 100));
	/* The difference leaves out the launch, and the filling of the pipeline. */
	run.turns += trial->turns;
	trial->cycles[round] = (stopwatch_cycles(launch, &run, SUSTAIN_CYCLES) - few_cycles) /
			       trial->turns / trial->copies;
}

/* A signal handler has no other way to its state. */
static sigjmp_buf on_fault;

static void leave_trial(G_GNUC_UNUSED int number)
{
	siglongjmp(on_fault, 1);
}

static void handle_faults(void (*handler)(int))
{
	static const int faults[] = { SIGILL, SIGSEGV, SIGFPE };

	for (guint i = 0; i < G_N_ELEMENTS(faults); i++)
		sigaction(faults[i], &(struct sigaction){ .sa_handler = handler }, NULL);
}

void trial_run(Trial *trial, guint round)
{
	if (!trial->body || trial->has_faulted)
		return;

	guint8 *code = map_loop(trial->body);

	handle_faults(leave_trial);
	if (sigsetjmp(on_fault, true))
		trial->has_faulted = true;
	else
		time_loop(trial, round, code);
	handle_faults(SIG_DFL);
	munmap(code, CODE_BYTES);
}

double trial_cycles(Trial *trial)
{
	return trial->body && !trial->has_faulted ? stopwatch_best(trial->cycles, BODY_ROUNDS)
						  : NAN;
}
