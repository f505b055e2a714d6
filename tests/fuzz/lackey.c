/* tests/fuzz/lackey.c - valgrind lackey's log. */
#include "tests/fuzz/contract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_reader(&lackey_reader, data, size);
    return 0;
}
