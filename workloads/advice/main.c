/* Runs a kernel for as long as its argument says, and prints its CPU time as workloads do. */
#include "workloads/advice/kernel.h"
#include "workloads/truth.h"

int main(int argc, char **argv)
{
	prepare();

	Truth *truth = truth_create(__FILE__, argc > 1 ? argv[1] : NULL);
	double checksum = 0;

	while (truth_repeat(truth))
		MEASURE(truth, checksum += run(), __LINE__ - 1, 1, 1);
	truth_finish(truth, checksum);
}
