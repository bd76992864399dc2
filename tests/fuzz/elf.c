/* The ELF reader stays within any bytes, and makes no more text than a file could need. */
#include "fuzz.h"

#include "elf/code.h"
#include "elf/symbols.h"

#include <stdlib.h>

/* Looks for each of the file's imports in the file itself, and for what the seeds define. */
static void bind_to_itself(struct arena *a, const struct elf_info *info)
{
    struct symbols symbols = symbols_read(a, info);
    imports all = symbols_imports(a, &symbols);
    const uint32_t hash_of_f = 5381 * 33 + 'f';
    PUSH(a, all, {.name = "f", .gnu_hash = hash_of_f});
    PUSH(a, all, {.name = "f", .gnu_hash = hash_of_f, .version = symbols.versions.at});
    EACH (import, all)
        symbols_supply(&symbols, import);
    symbols_have_version(&symbols, "V2");
    symbols_exports(a, &symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena a = {0};
    struct elf_info info;
    size_t total = 0;
    if (elf_parse(&a, data, size, &info)) {
        EACH (name, info.needed)
            total += strlen(*name);
        bind_to_itself(&a, &info);
    }
    elf_is_loaded(data, size, size / 2);
    elf_parse_comments(&a, data, size);
    struct elf_object object;
    for (size_t at = 0;
         elf_next_object(&a, (struct elf_span){(const char *)data, size}, &at, &object);) {
        symbols_defined(&a, &object, ~0U);
        code_operands(&a, &object);
        code_contents(&a, &object, false);
    }
    if (total > 1 << 20)
        abort();
    arena_free(&a);
    return 0;
}
