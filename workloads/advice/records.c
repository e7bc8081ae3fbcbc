/* A loop that does something else to each field of its records. */
#include "workloads/advice/kernel.h"

#define COUNT (SMALL / 4)
#define FIELDS 5

#ifdef FIXED
static double in[FIELDS][COUNT], out[FIELDS][COUNT];
#define AT(array, i, field) (array)[field][i]
#else
static double in[COUNT][FIELDS], out[COUNT][FIELDS];
#define AT(array, i, field) (array)[i][field]
#endif

OPAQUE static void kernel(long n)
{
	for (long i = 0; i < n; i++) {
		double mass = AT(in, i, 0), x = AT(in, i, 1), y = AT(in, i, 2), z = AT(in, i, 3);
		double speed = x * x + y * y + z * z;

		AT(out, i, 0) = mass * speed;
		AT(out, i, 1) = mass * x + y;
		AT(out, i, 2) = speed * y - z;
		AT(out, i, 3) = (x - z) * speed;
		AT(out, i, 4) = AT(in, i, 4) + speed;
	}
}

void prepare(void)
{
	for (int i = 0; i < COUNT; i++)
		for (int field = 0; field < FIELDS; field++)
			AT(in, i, field) = (i + field) % 7;
}

double run(void)
{
	for (int pass = 0; pass < PASSES; pass++)
		kernel(COUNT);
	return AT(out, 1, 0);
}
