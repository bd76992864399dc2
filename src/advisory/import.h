/* Reads NVD's records into a root: all that are given, or none. */
#ifndef HPCPKG_ADVISORY_IMPORT_H
#define HPCPKG_ADVISORY_IMPORT_H

#include "advisory/database.h"
#include "fetch/sources.h"

struct advisory_import {
    strs names; /* files, folders and addresses */
    recipe_list recipes;
    const struct sources *sources;

    /* Results. */
    size_t records;
    strs placed;   /* the ids of those that give versions of one of the recipes' packages */
    strs unplaced; /* of those that name no product, or no versions of such a package */
};

/* The root has to be prepared. */
bool advisories_import(struct advisory_db *all, const char *root, struct advisory_import *import,
                       struct diag *d);

#endif
