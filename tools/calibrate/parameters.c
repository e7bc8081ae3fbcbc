#include "tools/calibrate/parameters.h"

#include <math.h>

#include "tools/calibrate/body.h"

#define COPIES 120

typedef enum {
	NOPS,
	LOAD,
	SCALED_LOAD,
	TRANSFER,
	VECTOR_LOAD,
	ADD,
	ADD_AND_SHUFFLE,
	FORWARD_BYTE,
	FORWARD_WORD,
	FORWARD_VECTOR,
	FORWARD_FAILED,
	PROBE_COUNT,
} Probe;

static void add_probe(GByteArray *body, Probe probe)
{
	switch (probe) {
	case NOPS: /* nopl (%rax); mov %rsi, %r8: neither needs a port, and they cannot fuse */
		body_add(body, "\x0f\x1f\x00\x49\x89\xf0");
		break;
	case LOAD: /* mov 2048(%rdi), %rdi */
		body_add(body, "\x48\x8b\xbf\x00\x08\x00\x00");
		break;
	case SCALED_LOAD: /* xor %eax, %eax; mov 2048(%rdi,%rax,2), %rdi */
		body_add(body, "\x31\xc0\x48\x8b\xbc\x47\x00\x08\x00\x00");
		break;
	case TRANSFER: /* vmovq %rdi, %xmm0; vmovq %xmm0, %rdi */
		body_add(body, "\xc4\xe1\xf9\x6e\xc7\xc4\xe1\xf9\x7e\xc7");
		break;
	case VECTOR_LOAD: /* vmovq 2048(%rdi), %xmm0; vmovq %xmm0, %rdi */
		body_add(body, "\xc5\xfa\x7e\x87\x00\x08\x00\x00\xc4\xe1\xf9\x7e\xc7");
		break;
	case ADD_AND_SHUFFLE: /* vunpcklpd %xmm0, %xmm0, %xmm0, of one cycle, and then the add */
		body_add(body, "\xc5\xf9\x14\xc0");
	/* fall through */
	case ADD: /* vaddpd %xmm15, %xmm0, %xmm0 */
		body_add(body, "\xc4\xc1\x79\x58\xc7");
		break;
	case FORWARD_BYTE: /* add %bl, (%rdi): no core renames a byte */
		body_add(body, "\x00\x1f");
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

	Parameters parameters = {
		.issue_width = lround(2 / cycles[NOPS]),
		.load_latency = lround(cycles[LOAD]),
		.scaled_index_delay = lround(cycles[SCALED_LOAD] - cycles[LOAD]),
		.to_vector_delay = lround(cycles[TRANSFER] / 2) - 1,
		.bypass_delay = (lround(cycles[ADD_AND_SHUFFLE] - cycles[ADD]) - 1) / 2,
		.vector_load_latency = lround(cycles[VECTOR_LOAD] - cycles[TRANSFER] / 2),
		.forwarding_latency = lround(cycles[FORWARD_BYTE]) - 1,
		.vector_forwarding_latency = lround(cycles[FORWARD_VECTOR]),
		.failed_forwarding_latency = lround(cycles[FORWARD_FAILED]),
		.renames_memory = cycles[FORWARD_WORD] < 2.5,
	};

	return (MachineTimes){ parameters, cycles[TRANSFER] / 2 };
}
