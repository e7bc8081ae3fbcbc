#include "analyze/counts/evidence.h"

#include <math.h>

EvidenceSums evidence_observe(double x, double y)
{
	return (EvidenceSums){ 1, x, y, x * x, x * y, y * y, x > 0 ? y * y / x : 0 };
}

void evidence_add(EvidenceSums *sums, const EvidenceSums *more)
{
	sums->count += more->count;
	sums->x += more->x;
	sums->y += more->y;
	sums->xx += more->xx;
	sums->xy += more->xy;
	sums->yy += more->yy;
	sums->yy_per_x += more->yy_per_x;
}

/* Student's t for 95%, by a series that is within 10% from two degrees of freedom on. */
static double standard_errors(double freedom)
{
	return Z_95 + 2.4 / freedom + 3.0 / (freedom * freedom);
}

Measure evidence_ratio(const Evidence *evidence)
{
	const EvidenceSums *sums = &evidence->sums;

	if (sums->count < EVIDENCE_FEWEST_OBSERVATIONS || sums->x <= 0)
		return (Measure){ 0 };

	double ratio = sums->y / sums->x;
	double residue = sums->yy - 2 * ratio * sums->xy + ratio * ratio * sums->xx;
	double variance = MAX(residue, 0) * sums->count / (sums->count - 1);
	double error =
		sums->y > 0 ? standard_errors(sums->count - 1) * sqrt(variance) / sums->y : 0;

	if (!isfinite(ratio) || !isfinite(error))
		return (Measure){ 0 };
	return (Measure){ ratio, error, evidence->key.source };
}

double evidence_spread(const EvidenceSums *sums)
{
	double mean = sums->y / sums->x;
	double variance = sums->yy_per_x / sums->x - mean * mean;

	/* What rounding leaves of equal values is no spread. */
	return isfinite(variance) && variance > 1e-9 * mean * mean ? sqrt(variance) : 0;
}

double evidence_variation(const EvidenceSums *sums)
{
	return evidence_spread(sums) * sums->x / sums->y;
}

double evidence_variation_of_x(const EvidenceSums *sums)
{
	return sqrt(MAX(sums->count * sums->xx / (sums->x * sums->x) - 1, 0));
}

double evidence_error(const EvidenceSums *sums)
{
	Measure ratio = evidence_ratio(&(Evidence){ { .source = MEASURE_FLOW }, *sums });

	return measure_is_known(ratio) ? ratio.error : INFINITY;
}

void evidence_scale(EvidenceSums *sums, double x_factor, double y_factor)
{
	sums->x *= x_factor;
	sums->y *= y_factor;
	sums->xx *= x_factor * x_factor;
	sums->xy *= x_factor * y_factor;
	sums->yy *= y_factor * y_factor;
	sums->yy_per_x *= y_factor * y_factor / x_factor;
}

EvidenceSums evidence_invert(const EvidenceSums *sums)
{
	return (EvidenceSums){ sums->count,
			       sums->y,
			       sums->x,
			       sums->yy,
			       sums->xy,
			       sums->xx,
			       sums->x * sums->x / sums->y };
}

void evidence_widen(EvidenceSums *sums, double error)
{
	/* What one unit of yy adds to the squared error. */
	double per_unit = evidence_error(&(EvidenceSums){ sums->count, 1, 1, .yy = 1 });

	if (isfinite(per_unit))
		sums->yy += pow(error * sums->y / per_unit, 2);
}

void evidence_widen_to(EvidenceSums *sums, double error)
{
	evidence_widen(sums, sqrt(MAX(pow(error, 2) - pow(evidence_error(sums), 2), 0)));
}
