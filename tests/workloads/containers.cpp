/*
 * Allocates through C++'s operators, and reads a vector at random. Tests compile it themselves, as
 * a program and as a library, and find the lines of the calls by the comments after them.
 */
#include <cstdint>
#include <cstdio>
#include <new>
#include <vector>

namespace shop
{
struct alignas(256) Crate {
    char bytes[256 * 1000];
};

void *volatile kept;

__attribute__((noinline)) uint64_t browse(uint32_t rounds)
{
    std::vector<uint64_t> shelves(1 << 22, 1); /* vector */
    uint64_t at = 0;

    for (uint32_t i = 0; i < rounds; i++)
        at = at * 6364136223846793005 + shelves[at >> 42];
    return at;
}
} // namespace shop

extern "C" int run()
{
    shop::kept = new char[100001];
    delete[] static_cast<char *>(shop::kept);
    shop::kept = new (std::nothrow) char[100002];
    delete[] static_cast<char *>(shop::kept);
    shop::kept = new shop::Crate;
    delete static_cast<shop::Crate *>(shop::kept);
    try {
        shop::kept = new char[UINT64_C(1) << 60];
    } catch (const std::bad_alloc &) {
        std::puts("caught");
    }
    return shop::browse(1000000) == 0;
}

int main()
{
    return run();
}
