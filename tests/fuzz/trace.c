/* tests/fuzz/trace.c - traces, as they are and unsealed. */
#include "tests/fuzz/contract.h"
#include "tests/fuzz/seal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (block_starts_trace(data, size)) {
        check_reader(&trace_reader, data, size);
        return 0;
    }

    g_autoptr(GByteArray) sealed = seal(data, size);
    g_autofree uint8_t *exact = g_memdup2(sealed->data, sealed->len);

    check_reader(&trace_reader, exact, sealed->len);
    return 0;
}
