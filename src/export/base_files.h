/* The files of a base image, as its layers leave them. */
#ifndef HPCPKG_EXPORT_BASE_FILES_H
#define HPCPKG_EXPORT_BASE_FILES_H

#include "util/diag.h"
#include "util/map.h"

struct base_file {
    const char *link; /* where it leads, if it is a symbolic link */
    bool is_folder;
    const char *copy; /* on this machine, once it has been extracted */
    /* The rest is base_files.c's own. */
    size_t layer;      /* that put it there, counted from 1 */
    const char *name;  /* of its contents in that layer */
    size_t emptied_by; /* the last layer that hid all that those below had in it */
};
typedef VEC(struct base_file *) base_file_list;

/* Start one with `arena`, `layers` and `scratch`. */
struct base_files {
    struct arena *arena;
    strs layers;         /* their tar archives, the lowest first */
    const char *scratch; /* a folder for the copies */
    struct arena *brief; /* for what one look-up needs */
    struct map by_path;
    unsigned copies;
};

bool base_files_read(struct base_files *b, struct diag *d);
/* What an absolute path leads to in the image, or NULL. */
struct base_file *base_files_find(const struct base_files *b, const char *path);
/* Gives each its `copy`. It reads the layers that hold them once more. */
bool base_files_extract(struct base_files *b, base_file_list wanted, struct diag *d);

#endif
