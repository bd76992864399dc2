/* What an ELF file takes from others and what it offers them, by the rules of glibc's loader. */
#ifndef HPCPKG_ELF_SYMBOLS_H
#define HPCPKG_ELF_SYMBOLS_H

#include "elf/elf.h"

struct symbol_version {
    const char *name;
    const char *library; /* of which it is needed; NULL for one that the file defines */
    unsigned index;
    bool weak;
};

/* A symbol without which the loader gives up, when the file is loaded or at the first call. */
struct import {
    const char *name;
    const struct symbol_version *version; /* NULL if any will do */
    uint32_t gnu_hash;
    bool copied; /* the program holds a copy of the data, which some library has to fill */
};
typedef VEC(struct import) imports;

/* It points into the file's bytes. */
struct symbols {
    const struct elf_info *elf;
    VEC(struct symbol_version) versions;
};

struct symbols symbols_read(struct arena *a, const struct elf_info *elf);
imports symbols_imports(struct arena *a, const struct symbols *symbols);
/* Whether the loader would bind the import to this file. */
bool symbols_supply(const struct symbols *symbols, const struct import *import);
/* A line for each symbol that it offers, with its version and, for data, its size. */
strs symbols_exports(struct arena *a, const struct symbols *symbols);
/* Whether the loader would take this file for a library of which that version is needed. */
bool symbols_have_version(const struct symbols *symbols, const char *name);

/* The names that the linker's table defines, which `strip` removes. `bindings` has a bit for each
 * STB_ value that counts. They point into the file. */
strs symbols_defined(struct arena *a, const struct elf_object *object, unsigned bindings);

#endif
