/* The ELF reader stays within any bytes, and makes no more text than a file could need. */
#include "fuzz.h"

#include "build/elf.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena a = {0};
    struct elf_info info;
    size_t total = 0;
    if (elf_parse(&a, data, size, &info))
        EACH (name, info.needed)
            total += strlen(*name);
    elf_is_loaded(data, size, size / 2);
    elf_parse_comments(&a, data, size);
    if (total > 1 << 20)
        abort();
    arena_free(&a);
    return 0;
}
