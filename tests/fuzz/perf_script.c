/* tests/fuzz/perf_script.c - the text of perf script. */
#include "tests/fuzz/contract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_reader(&perf_script_reader, data, size);
    return 0;
}
