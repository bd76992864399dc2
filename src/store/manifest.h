/* The list of an install's files, against which it can be checked later. */
#ifndef HPCPKG_STORE_MANIFEST_H
#define HPCPKG_STORE_MANIFEST_H

#include "util/map.h"
#include "util/tree.h"

enum file_fault_kind { FILE_MISSING, FILE_STRAY, FILE_CHANGED, FILE_OTHER_MODE };
struct file_fault {
    enum file_fault_kind kind;
    const char *path; /* under the prefix */
};
typedef VEC(struct file_fault) file_faults;

/* Lists the files as they are now, and gives the sum of their sizes. A `restored` prefix has been
 * through manifest_check_unpacked. */
bool manifest_write(const char *prefix, bool restored, double *size, struct diag *d);
/* The sum of the listed sizes, or -1 if the manifest cannot be read. */
double manifest_size(const char *prefix);
/* Appends each file that is not as it is listed. A damaged manifest is an error that names it. */
bool manifest_compare(struct arena *a, const char *prefix, file_faults *faults, struct diag *d);
/* "bin/app is missing" */
const char *file_fault_text(struct arena *a, struct file_fault fault);
/* Whether the install was built before the audit knew of symbols, when no recipe could name its
 * plugins. */
bool manifest_predates_symbols(const char *prefix);

struct unpacked {
    tree_entries entries;
    const char **modes; /* for each entry, the one that is listed, or NULL */
    mode_t builders_umask;
};
/* Fails, naming the files, unless an unpacked prefix has just the contents that are listed.
 * `digests` has those of the files that need not be read, by their paths. */
bool manifest_check_unpacked(const char *prefix, const struct map *digests, struct unpacked *out,
                             struct diag *d);
/* Gives unpacked files the listed modes, as far as our umask allows and with no set-user-ID or
 * set-group-ID program. The lists get those that differ for the one reason and for the other. */
bool manifest_restore_modes(struct arena *a, const char *prefix, const struct unpacked *files,
                            strs *by_umask, strs *set_id, struct diag *d);

#endif
