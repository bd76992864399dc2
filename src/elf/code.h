/* What machine code does with the data beside it. Only x86-64's is understood. */
#ifndef HPCPKG_ELF_CODE_H
#define HPCPKG_ELF_CODE_H

#include "elf/elf.h"

enum { CODE_BLOCK = 16 };

/* The places in the object that an instruction names as its operand, as opposed to taking their
 * address; for a wide operand, one for each block. Nothing is disassembled, so by chance there may
 * be too many. */
strs code_operands(struct arena *a, const struct elf_object *object);

/* The code and data that a linked object is loaded with, without the loader's own tables. Without
 * `addresses`, all that looks like one is zero, so that it does not matter where strings end. */
struct buf code_contents(struct arena *a, const struct elf_object *object, bool addresses);
/* The bytes that it takes once loaded, tables and all. */
uint64_t code_loaded_size(const struct elf_object *object);

#endif
