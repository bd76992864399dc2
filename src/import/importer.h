/* What the parts of `import spack` share. Whatever one of them does not carry over, it names with
 * leave_out. */
#ifndef HPCPKG_IMPORT_IMPORTER_H
#define HPCPKG_IMPORT_IMPORTER_H

#include "import/spack.h"
#include "spec/spec.h"

struct imported_external {
    struct term term;
    const char *prefix;
    env_changes env;
};

/* What will stand under `packages.NAME`. */
struct imported_package {
    const char *name;
    strs require, prefer;
    VEC(struct imported_external) externals;
    enum truth buildable;
};

struct importer {
    struct arena *arena;
    struct host *host;
    const struct yaml *sections; /* of all the files, merged */
    const char *env_dir;         /* the folder of the spack.yaml, which Spack calls $env */
    struct map other_names;      /* to ours, once a name has been unknown */
    bool other_names_read;
    struct map used_toolchains;

    omissions left_out;
    struct map said;

    strs specs, mirrors;
    provider_orders providers;
    VEC(struct imported_package *) packages;
    struct map packages_by_name;
};

/* importer.c */
/* It copies the texts, and drops what has been said already. */
void add_omission(struct importer *im, struct omission omission);
void leave_out(struct importer *im, const struct yaml *at, const char *what, const char *why, ...)
    PRINTF_LIKE(4);
/* The same for a whole value, which is named by its key or its text. */
void leave_value(struct importer *im, const struct yaml *node, const char *why);
/* Leaves out each value of a map that is not empty, and whose key is not among the words `known`.
 */
void leave_other_keys(struct importer *im, const struct yaml *map, const char *known);
bool says_nothing(const struct yaml *node);
/* These three leave out a node of another kind. The items of a text are itself. */
yaml_nodes values_of(struct importer *im, const struct yaml *map);
yaml_nodes items_of(struct importer *im, const struct yaml *list);
const char *text_of(struct importer *im, const struct yaml *node);
enum truth truth_of(struct importer *im, const struct yaml *node);
/* With $env and the variables of the environment filled in. NULL, and left out, if one is unknown.
 */
const char *expanded_text_of(struct importer *im, const struct yaml *node);
/* Likewise, and absolute: a relative path starts from the file that holds it. */
const char *path_of(struct importer *im, const struct yaml *node);
struct imported_package *package_called(struct importer *im, const char *name);

/* scopes.c: reads the files and what they include into `sections`. */
bool read_scopes(struct importer *im, strs paths, struct diag *d);

/* spelling.c */
/* Our name for what Spack calls so. */
const char *our_name(struct importer *im, const char *name);
/* Reads a spec in the syntax of any Spack, and gives it our names. False if it is left out. */
bool read_spack_spec(struct importer *im, const struct yaml *at, const char *text,
                     struct spec *out);

/* modules.c */
/* The folder of an external that is given by its `modules` alone. NULL if it cannot be told. */
const char *prefix_of_modules(struct importer *im, const struct yaml *modules,
                              const struct term *term);

/* fitting.c */
/* A package's or a compiler's, or NULL. */
const struct recipe *recipe_of(struct importer *im, const char *name);
/* Whether a recipe, a virtual or an external that is carried over has the name. */
bool is_known(struct importer *im, const char *name);
bool is_provider(struct importer *im, const char *name, const char *virtual);
/* Gives the term with those of its settings that its recipe takes, and then any `^` that they mean.
 */
struct spec fit_settings(struct importer *im, const struct yaml *at, const char *name,
                         const struct term *term);
/* Gives what the recipes can meet of a spec with one root. A spec under `packages` has the name
 * that it stands under as its `subject`; else that is NULL. It has no terms if nothing is left. */
struct spec fit_spec(struct importer *im, const struct yaml *at, const struct spec *spec,
                     const char *subject);

/* The sections, in this order: what follows may name the externals. */
void import_externals(struct importer *im);
void import_packages(struct importer *im);
void import_roots(struct importer *im);

#endif
