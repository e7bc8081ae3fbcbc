/* Loops over standard containers, whose instructions nearly all come from inlined headers. */
#include <algorithm>
#include <cstddef>
#include <list>
#include <unordered_map>
#include <vector>

#include "workloads/truth.h"

namespace shop
{

constexpr std::size_t orders_count = 1 << 19;
constexpr std::size_t returns_count = 1 << 17;
constexpr std::size_t products_count = 1 << 10;

struct Order {
	std::size_t product;
	int quantity;
};

using Prices = std::unordered_map<std::size_t, double>;

constexpr int revenue_line = __LINE__ + 5;
KERNEL double revenue(const std::vector<Order> &orders, const Prices &prices)
{
	double total = 0;

	for (const Order &order : orders) {
		auto price = prices.find(order.product);

		if (price != prices.end())
			total += price->second * order.quantity;
	}
	return total;
}

constexpr int largest_line = __LINE__ + 3;
KERNEL void track_largest(const std::vector<Order> &orders, std::vector<int> &largest)
{
	for (const Order &order : orders)
		largest[order.product] = std::max(largest[order.product], order.quantity);
}

constexpr int restock_line = __LINE__ + 3;
KERNEL void restock(const std::list<Order> &returns, std::vector<long> &stock)
{
	for (const Order &order : returns)
		stock.at(order.product) += order.quantity;
}

void run(Truth *truth)
{
	std::vector<Order> orders(orders_count);
	std::vector<int> largest(products_count);
	std::vector<long> stock(products_count);
	Prices prices;
	double total = 0;

	for (std::size_t i = 0; i < orders_count; i++)
		orders[i] = { i * 7919 % products_count, static_cast<int>(i % 9) };
	for (std::size_t i = 0; i < products_count; i++)
		prices[i] = 0.25 * static_cast<double>(i);
	const std::list<Order> returns(orders.begin(), orders.begin() + returns_count);

	while (truth_repeat(truth)) {
		MEASURE(truth, total += revenue(orders, prices), revenue_line, 1, orders_count);
		MEASURE(truth, track_largest(orders, largest), largest_line, 1, orders_count);
		MEASURE(truth, restock(returns, stock), restock_line, 1, returns_count);
	}
	truth_finish(truth, total + largest[1] + static_cast<double>(stock[1]));
}

} // namespace shop

int main(int argc, char **argv)
{
	shop::run(truth_create(__FILE__, argc > 1 ? argv[1] : nullptr));
}
