/* The search for a file's checksummed part stays within any bytes. */
#include "fuzz.h"

#include "fetch/archive_reader.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && checksummed_start((const char *)data, size) > size)
        abort();
    return 0;
}
