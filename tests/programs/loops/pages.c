/* Loops whose metrics can be worked out by hand. */
struct point {
	double x, y, z;
};

void triad(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
	for (long i = 0; i < n; i++)
		a[i] = b[i] + 3 * c[i];
}

void add_integers(int *restrict a, const int *restrict b, long n)
{
	for (long i = 0; i < n; i++)
		a[i] += b[i];
}

void move_points(struct point *restrict p, const struct point *restrict v, long n)
{
	for (long i = 0; i < n; i++) {
		p[i].x += v[i].x;
		p[i].y += v[i].y;
		p[i].z += v[i].z;
	}
}

double sum_mixed(const double *a, const double *b, const int *index, long step, long n)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[8 * i] + a[i * step] + b[index[i]];
	return sum;
}

void prefix_sum(volatile double *a, long n)
{
	for (long i = 1; i < n; i++)
		a[i] = a[i - 1] + 1;
}

double sum_magnitudes(const int *a, long n)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += __builtin_fabs(a[i] * 0.5);
	return sum;
}
