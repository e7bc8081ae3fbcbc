// Loops whose iterators and bodies are inlined. A comment marks the line of each statement.
#include <list>
#include <vector>

static inline double square(double x)
{
	return x * x;
}

static inline double energy(double x)
{
	return x > 0 ? square(x) + 1 : square(x + 1);
}

double total(const std::vector<double> &values)
{
	double sum = 0;

	for (double value : values) /* LOOP */
		sum += energy(value);
	return sum;
}

void update(std::vector<std::vector<double>> &rows)
{
	for (auto &row : rows)				     /* LOOP */
		for (std::size_t i = 0; i < row.size(); i++) /* LOOP */
			row[i] = energy(row[i]);
}

long count(const std::list<long> &values)
{
	long sum = 0;

	for (auto at = values.begin(); at != values.end(); ++at) /* LOOP */
		sum += *at;
	return sum;
}
