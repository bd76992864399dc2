/* Reads ELF files: what the dynamic loader wants to know, and their sections. */
#ifndef HPCPKG_ELF_ELF_H
#define HPCPKG_ELF_ELF_H

#include "util/text.h"

#include <stdint.h>

/* A stretch of a file. */
struct elf_span {
    const char *bytes;
    size_t size;
};

struct elf_info {
    unsigned machine;
    bool is_program;
    bool has_constructors;  /* or destructors, besides the one that the compiler adds to any file */
    bool shuns_system_dirs; /* it was linked with -z nodefaultlib */
    bool has_filtees;       /* or auditors: libraries that the loader looks for, besides these */
    strs needed;
    const char *soname, *interpreter, *rpath, *runpath; /* NULL if absent */
    /* For elf/symbols.h. They point into the file, and are empty if it lacks them. */
    struct elf_tables {
        struct elf_span dynamic, strings, symbols, hash, gnu_hash, relocations, plt_relocations;
        struct elf_span symbol_versions, defined_versions, needed_versions;
    } tables;
};

struct elf_section {
    struct elf_span bytes; /* empty if it takes no room in the file */
    unsigned type, link, info;
    uint64_t flags, address, size;
};

/* A program, a library, an object file, or a member of a static archive. */
struct elf_object {
    struct elf_span all;
    unsigned machine; /* 0 if it is not ELF */
    bool is_linked;
    VEC(struct elf_section) sections; /* by their numbers */
};

/* The whole of a regular file, until elf_unmap. Empty if it cannot be read. */
struct elf_span elf_map(const char *path);
void elf_unmap(struct elf_span file);
/* Every read goes through these: any offset in a file may be a lie. */
bool elf_get(struct elf_span span, uint64_t offset, void *out, size_t size);
/* NULL if it is not in the table of strings. */
const char *elf_string(const struct elf_info *info, uint64_t offset);

/* False unless the bytes are a 64-bit program or library of this machine's byte order. Like the
 * loader, it needs no section headers. */
bool elf_parse(struct arena *a, const void *bytes, size_t size, struct elf_info *out);
/* The same, without the tables. */
bool elf_read(struct arena *a, const char *path, struct elf_info *out);
/* Steps through the members of a static archive, from *at = 0. Any other file is its own one. */
bool elf_next_object(struct arena *a, struct elf_span file, size_t *at, struct elf_object *out);
/* False if the byte at `offset` is one that no program sees, such as debugging information, in a
 * program, a library, an object file or an archive of those. */
bool elf_is_loaded(const void *bytes, size_t size, size_t offset);
/* The strings of the `.comment` sections in any of those four kinds of file, each once: compilers
 * and linkers sign their work there. A file of another kind has none. */
strs elf_parse_comments(struct arena *a, const void *bytes, size_t size);
/* The names of the sources that any of those was compiled from, each once, unless it was stripped.
 */
strs elf_parse_sources(struct arena *a, const void *bytes, size_t size);

#endif
