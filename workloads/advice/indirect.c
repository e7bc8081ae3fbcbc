/* A linked list whose nodes lie in a random order, or in the order of their visits. */
#include "workloads/advice/kernel.h"

#define COUNT (1L << 19)

typedef struct Node {
	struct Node *next;
	long value;
} Node;

static Node nodes[COUNT];

OPAQUE static long kernel(const Node *node, long steps)
{
	long sum = 0;

	for (long i = 0; i < steps; i++, node = node->next)
		sum += node->value;
	return sum;
}

void prepare(void)
{
	for (long i = 0; i < COUNT; i++)
#ifdef FIXED
		nodes[i] = (Node){ &nodes[(i + 1) % COUNT], i };
#else
		nodes[i] = (Node){ &nodes[(i * 1664525 + 1013904223) % COUNT], i };
#endif
}

double run(void)
{
	return (double)kernel(nodes, COUNT);
}
