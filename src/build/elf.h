/* What the dynamic loader reads from an ELF file. */
#ifndef HPCPKG_BUILD_ELF_H
#define HPCPKG_BUILD_ELF_H

#include "util/text.h"

struct elf_info {
    unsigned machine;
    strs needed;
    const char *rpath, *runpath; /* NULL if absent */
};

/* False unless the bytes are a 64-bit program or library of this machine's byte order. */
bool elf_parse(struct arena *a, const void *bytes, size_t size, struct elf_info *out);
bool elf_read(struct arena *a, const char *path, struct elf_info *out);
/* False if the byte at `offset` is one that no program sees, such as debugging information, in a
 * program, a library, an object file or an archive of those. */
bool elf_is_loaded(const void *bytes, size_t size, size_t offset);
/* The strings of the `.comment` sections in any of those four kinds of file, each once: compilers
 * and linkers sign their work there. A file of another kind has none. */
strs elf_parse_comments(struct arena *a, const void *bytes, size_t size);
strs elf_comments(struct arena *a, const char *path);

#endif
