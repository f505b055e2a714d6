/*
 * Grows two vectors through the same out-of-line code, and a hash table. Tests compile it
 * themselves, and find the lines of the calls by the comments after them.
 */
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "tests/workloads/workload.h"

using Numbers = std::vector<uint64_t>;
using Index = std::unordered_map<uint64_t, std::vector<std::pair<uint64_t, Numbers>>>;

__attribute__((noinline)) void load_orders(Numbers &orders)
{
    for (uint64_t i = 0; i < 1 << 21; i++)
        orders.push_back(i); /* orders */
}

__attribute__((noinline)) void load_prices(Numbers &prices)
{
    for (uint64_t i = 0; i < 1 << 21; i++)
        prices.push_back(i); /* prices */
}

__attribute__((noinline)) void build_index(Index &index)
{
    for (uint64_t i = 0; i < 20000; i++)
        index[i * 7919]; /* index */
}

__attribute__((noinline)) uint64_t chase(const uint64_t *numbers, double seconds)
{
    uint64_t at = 0;

    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (uint32_t i = 0; i < 10000; i++)
            at = at * 6364136223846793005 + 1 + numbers[at >> 43];
    return at;
}

int main()
{
    Numbers orders, prices;
    Index index;

    load_orders(orders);
    load_prices(prices);
    build_index(index);
    return chase(orders.data(), 1.0 / 2) + chase(prices.data(), 1.0 / 3) == 0;
}
