/* Finds libraries and binds symbols as the dynamic loader would, without running anything. */
#ifndef HPCPKG_ELF_LOADER_H
#define HPCPKG_ELF_LOADER_H

#include "elf/symbols.h"
#include "util/map.h"

/* A program or library of this machine, read once however many names it has. */
struct object {
    struct elf_span file;
    struct elf_info elf;
    struct symbols symbols;
    /* The rest is the loader's own. */
    imports imports;
    struct object **suppliers; /* for each import, where it was last found */
    size_t round;              /* the last in which it was a member */
};

/* An object in a process. */
struct member {
    struct object *object;
    const char *path;
    const struct member *parent; /* which brought it in */
    strs dirs;                   /* of its RUNPATH or RPATH, with $ORIGIN filled in */
    strs found;                  /* for each library that it needs, the path or NULL */
};

struct process {
    VEC(struct member *) members; /* in the order of loading */
    struct map by_name;
};

/* Start one with `struct loader l = {.arena = a}`. What it returns lasts until loader_close. */
struct loader {
    struct arena *arena;
    /* As LD_LIBRARY_PATH, but only for the libraries of libraries. */
    strs library_path;
    bool path_serves_all; /* and so for those of the first file too */
    strs system_dirs;
    struct elf_span cache; /* ld.so.cache, once it is needed */
    unsigned machine;
    size_t round; /* of binding */
    struct map by_path, by_inode;
    VEC(struct object *) objects;
};

void loader_close(struct loader *l);
/* NULL unless the file is a program or library for this machine. */
struct object *loader_object(struct loader *l, const char *path);

/* Adds a file, or a library by its name, and all that it needs. The first starts the process, and
 * any other is opened by the first as by dlopen. NULL if there is no such object. */
struct member *loader_load(struct loader *l, struct process *p, const char *name);
/* Adds to `all` whatever a process of that file would hold. Nothing is bound in the result. */
void loader_gather(struct loader *l, struct process *all, const char *name);
/* The imports of a member that no member supplies. */
imports loader_unbound(struct loader *l, const struct process *p, const struct member *member);
/* Whether a glob fits the name by which a library is needed, or the last part of that. */
bool loader_name_matches(strs patterns, const char *library);

#endif
