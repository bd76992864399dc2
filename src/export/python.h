/* What makes the Python packages of a view one environment. Each install is an environment of its
 * own, so the view's python3 needs only their links; their programs need more. */
#ifndef HPCPKG_EXPORT_PYTHON_H
#define HPCPKG_EXPORT_PYTHON_H

#include "export/links.h"

/* Every Python package has it, and those of one interpreter have the same. */
#define PYTHON_ENVIRONMENT "pyvenv.cfg"
/* It lists the other folders of an environment. build/scripts/python.py writes an install's. */
#define PYTHON_DEPENDENCIES "hpcpkg-dependencies.pth"

/* What a path is, for a view of several packages that have it. */
enum python_file {
    PYTHON_PACKAGES_OWN,
    PYTHON_ALIKE, /* any one of them will do */
    PYTHON_STRAY, /* such as `tests`, which many a wheel holds by mistake */
};
enum python_file python_file_kind(struct arena *a, const char *path, nodes owners);
bool python_is_environment(struct arena *a, const struct node *install);

/* Copies into `dir` each program that would start its own install's python3, so that it starts the
 * view's, and makes the plan link the copy. `dir` is made only if there is such a program. */
bool python_adopt_programs(struct arena *a, links plan, const char *view, const char *dir,
                           struct diag *d);

#endif
