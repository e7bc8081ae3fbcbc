#include "tools/calibrate/parameters.h"

#include <math.h>

#include "tools/calibrate/body.h"

#define COPIES 120

#define ADD_CODE "\xc4\xc1\x79\x58\xc7"	 /* vaddpd %xmm15, %xmm0, %xmm0 */
#define MULTIPLY_CODE "\xc5\xf9\x59\xc1" /* vmulpd %xmm1, %xmm0, %xmm0 */
#define SHUFFLE_CODE "\xc5\xf9\x14\xc0"	 /* vunpcklpd %xmm0, %xmm0, %xmm0, of one cycle */

typedef enum {
	NOPS,
	LOAD,
	SCALED_LOAD,
	TRANSFER,
	VECTOR_LOAD,
	ADD,
	MULTIPLY,
	SHUFFLE,
	MULTIPLY_AND_ADD,
	MULTIPLY_AND_SHUFFLE,
	FORWARD_BYTE,
	FORWARD_WORD,
	FORWARD_VECTOR,
	FORWARD_FAILED,
	PROBE_COUNT,
} Probe;

static void add_probe(GByteArray *body, Probe probe)
{
	switch (probe) {
	case NOPS: /* a NOP; mov %rsi, %r8: neither needs a port, and they cannot fuse */
		body_add(body, BODY_NOP BODY_FILL "\x49\x89\xf0");
		break;
	case LOAD: /* mov 2048(%rdi), %rdi */
		body_add(body, "\x48\x8b\xbf\x00\x08\x00\x00");
		break;
	case SCALED_LOAD: /* mov $0, %eax; mov 2048(%rdi,%rax,2), %rdi */
		body_add(body, "\xb8\x00\x00\x00\x00\x48\x8b\xbc\x47\x00\x08\x00\x00");
		break;
	case TRANSFER: /* vmovq %rdi, %xmm0; vmovq %xmm0, %rdi */
		body_add(body, "\xc4\xe1\xf9\x6e\xc7\xc4\xe1\xf9\x7e\xc7");
		break;
	case VECTOR_LOAD: /* vmovq 2048(%rdi), %xmm0; vmovq %xmm0, %rdi */
		body_add(body, "\xc5\xfa\x7e\x87\x00\x08\x00\x00\xc4\xe1\xf9\x7e\xc7");
		break;
	case ADD:
		body_add(body, ADD_CODE);
		break;
	case MULTIPLY:
		body_add(body, MULTIPLY_CODE);
		break;
	case SHUFFLE:
		body_add(body, SHUFFLE_CODE);
		break;
	case MULTIPLY_AND_ADD:
		body_add(body, MULTIPLY_CODE ADD_CODE);
		break;
	case MULTIPLY_AND_SHUFFLE:
		body_add(body, MULTIPLY_CODE SHUFFLE_CODE);
		break;
	case FORWARD_BYTE: /* mov %ebx, (%rdi); movzbl 1(%rdi), %ebx: no core renames that */
		body_add(body, "\x89\x1f\x0f\xb6\x5f\x01");
		break;
	case FORWARD_WORD: /* add %rbx, (%rdi) */
		body_add(body, "\x48\x01\x1f");
		break;
	case FORWARD_VECTOR: /* vmovsd %xmm0, (%rdi); vmovsd (%rdi), %xmm0 */
		body_add(body, "\xc5\xfb\x11\x07\xc5\xfb\x10\x07");
		break;
	default: /* vmovsd %xmm0, (%rdi); vmovups (%rdi), %xmm0 */
		body_add(body, "\xc5\xfb\x11\x07\xc5\xf8\x10\x07");
	}
}

MachineTimes parameters_measure(void)
{
	Trial trials[PROBE_COUNT];
	double cycles[PROBE_COUNT];

	for (Probe probe = 0; probe < PROBE_COUNT; probe++) {
		/* A core learns to pair only a few loads with their stores. */
		trials[probe] =
			trial_of(probe == FORWARD_WORD || probe == FORWARD_BYTE ? 2 : COPIES);
		for (guint i = 0; i < trials[probe].copies; i++)
			add_probe(trials[probe].body, probe);
	}
	for (guint round = 0; round < BODY_ROUNDS; round++) {
		for (Probe probe = 0; probe < PROBE_COUNT; probe++)
			trial_run(&trials[probe], round);
		/* Long enough for a busy neighbour to come and go. */
		g_usleep(G_USEC_PER_SEC / 20);
	}
	for (Probe probe = 0; probe < PROBE_COUNT; probe++) {
		cycles[probe] = trial_cycles(&trials[probe]);
		trial_deinit(&trials[probe]);
	}

	/* Only the sum of the two ways can be timed. An odd cycle goes to the way in. */
	guint round_trip = lround(cycles[TRANSFER]), from_vector = round_trip / 2;
	Parameters parameters = {
		.issue_width = lround(2 / cycles[NOPS]),
		.load_latency = lround(cycles[LOAD]),
		.scaled_index_delay = lround(cycles[SCALED_LOAD] - cycles[LOAD]),
		.to_vector_delay = round_trip - from_vector - 1,
		.bypass_delay =
			lround(cycles[MULTIPLY_AND_SHUFFLE] - cycles[MULTIPLY] - cycles[SHUFFLE]) /
			2,
		.adder_delay = lround(cycles[MULTIPLY_AND_ADD] - cycles[MULTIPLY] - cycles[ADD]),
		.crowding_delay = lround(cycles[SHUFFLE]) - 1,
		.vector_load_latency = lround(cycles[VECTOR_LOAD]) - from_vector,
		.forwarding_latency = lround(cycles[FORWARD_BYTE]),
		.vector_forwarding_latency = lround(cycles[FORWARD_VECTOR]),
		.failed_forwarding_latency = lround(cycles[FORWARD_FAILED]),
		.renames_memory = cycles[FORWARD_WORD] < 2.5,
	};

	return (MachineTimes){ parameters, round_trip - from_vector };
}
