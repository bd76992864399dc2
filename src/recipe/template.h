/* `${name}` substitution, over a closed set of names. `$${` writes a literal `${`. */
#ifndef HPCPKG_RECIPE_TEMPLATE_H
#define HPCPKG_RECIPE_TEMPLATE_H

#include "util/diag.h"

/* A name, split at its dots: `deps.ucx.prefix` is {"deps", "ucx", "prefix"}. */
struct template_name {
    const char *scope, *subject, *field; /* `subject` is set for `variants` and `deps` alone */
};

/* Returns the value, or NULL with an error in `d`. It is asked for known names only. */
typedef const char *template_lookup(void *context, struct template_name name, struct diag *d);

bool template_expand(struct arena *a, const char *text, template_lookup *lookup, void *context,
                     const char **out, struct diag *d);

/* `${version}` and its fields, such as "major_minor". `field` is NULL for the whole. */
const char *template_version(struct arena *a, const char *version, const char *field);
/* Expands text in which only `${name}` and `${version...}` are known, such as a URL. */
bool template_expand_release(struct arena *a, const char *text, const char *name,
                             const char *version, const char **out, struct diag *d);

#endif
