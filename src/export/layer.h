/* The files of one layer of an image. They stand where they do on this host, since installs find
 * each other and the host's libraries by absolute paths. */
#ifndef HPCPKG_EXPORT_LAYER_H
#define HPCPKG_EXPORT_LAYER_H

#include "fetch/pack.h"
#include "util/map.h"

/* Start one with `struct layer l = {.arena = a}`. */
struct layer {
    struct arena *arena;
    pack_items items;
    struct map names;
};

/* Adds what an absolute path leads to, with each folder and link on the way there. Returns the path
 * without links, or NULL, adding nothing, if it leads nowhere. */
const char *layer_add(struct layer *l, const char *path);
/* Likewise, and all that is below it but for a prefix's own folder, which tells when and by whom it
 * was installed. */
bool layer_add_tree(struct layer *l, const char *path, struct diag *d);
/* Adds the file `from` under the absolute path `as`, whose folder has to be there. */
void layer_add_as(struct layer *l, const char *from, const char *as);
/* Writes it as a tar archive. */
bool layer_write(struct layer *l, const char *path, struct diag *d);

#endif
