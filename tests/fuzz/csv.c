/* tests/fuzz/csv.c - tables of samples, and the numbers in their cells. */
#include "tests/fuzz/contract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_reader(&csv_reader, data, size);
    return 0;
}
