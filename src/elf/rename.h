/* Changes the names by which a file needs its libraries, and the folders in which it looks for
 * them. The new text takes the place of its RPATH, so nothing in the file moves. */
#ifndef HPCPKG_ELF_RENAME_H
#define HPCPKG_ELF_RENAME_H

#include "elf/elf.h"

/* `needed` has a name for each that the file has now, and `dirs` become its RPATH or RUNPATH.
 * False, with nothing changed, if they do not fit. It can be done again to the result. */
bool elf_rename(struct arena *a, char *bytes, size_t size, strs needed, strs dirs);

#endif
