/* tests/fuzz/perf_data.c - perf.data, in file and pipe form. */
#include "tests/fuzz/contract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_reader(&perf_data_reader, data, size);
    return 0;
}
