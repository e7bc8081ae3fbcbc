// Loops over containers and in algorithms. A comment marks the line of each statement; a loop that
// is the library's own belongs to its header.
// clang-format off
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

// NOLINTBEGIN(misc-non-private-member-variables-in-classes)
struct Particle {
	double x, v;
	void move(double step) { x += v * step; }
};

struct Grid {
	std::vector<double> cells;
	int n;
	int size() const { return n; }
	double &operator()(int i, int j) { return cells[i * n + j]; }
};

// NOLINTEND(misc-non-private-member-variables-in-classes)

template <typename Body> static void for_all(int n, Body body)
{
	for (int i = 0; i < n; ++i) // LOOP
		body(i);
}

void advance(std::vector<Particle> &particles, double step)
{
	for (auto &particle : particles) // LOOP
	{
		particle.v *= 0.5;
		particle.move(step);
	}
}

void smooth(Grid &grid)
{
	for (int i = 1; i < grid.size(); ++i) { // LOOP
		for (int j = 1; j < grid.size(); ++j) { // LOOP
			grid(i, j) = std::max(grid(i - 1, j), grid(i, j - 1));
		}
	}
}

void scale(double *a, const double *b, int n)
{
	for_all(n, [=](int i) {
		a[i] = b[i] > 0 ? a[i] * b[i] : 1;
	});
}

long weigh(const std::map<int, long> &weights)
{
	long sum = 0;

	for (std::map<int, long>::const_iterator at = weights.begin(); // LOOP
	     at != weights.end();
	     ++at)
		sum += at->first * at->second;
	return sum;
}

long look_up(const std::unordered_map<long, long> &table, const std::vector<long> &keys)
{
	long sum = 0;

	for (long key : keys) { // LOOP
		auto found = table.find(key);

		if (found != table.end())
			sum += found->second;
	}
	return sum;
}

int count_words(const std::string &text)
{
	int words = 0;
	auto at = text.begin();

	while (at != text.end()) { // LOOP
		if (*at == ' ')
			words++;
		++at;
	}
	return words;
}

double algorithms(std::vector<double> &a, const std::vector<double> &b)
{
	std::transform(a.begin(), a.end(), b.begin(), a.begin(),
		       [](double x, double y) { return x * y + 1; });
	std::for_each(a.begin(), a.end(), [](double &x) {
		if (x < 0)
			x = -x;
	});
	return std::accumulate(a.begin(), a.end(), 0.0) + *std::max_element(b.begin(), b.end());
}

void parallel(std::vector<Particle> &particles)
{
#pragma omp parallel for
	for (std::size_t i = 0; i < particles.size(); i++) // LOOP
		particles[i].move(2);
}
