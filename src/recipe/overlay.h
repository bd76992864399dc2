/* What `extends` does to two recipes' text: lists grow, maps merge by key, and other values are
 * replaced. Every value keeps its place, and so the file that it came from. */
#ifndef HPCPKG_RECIPE_OVERLAY_H
#define HPCPKG_RECIPE_OVERLAY_H

#include "util/yaml.h"

/* `shared` are the parts that `base` includes, whose variants the overlay may change too. */
const struct yaml *overlay_apply(struct arena *a, const struct yaml *base, yaml_nodes shared,
                                 const struct yaml *overlay);
/* For two files of one recipe. The result stands where the second does. */
const struct yaml *overlay_join(struct arena *a, const struct yaml *first,
                                const struct yaml *second);

#endif
