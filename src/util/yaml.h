/* YAML files as trees in which every scalar is text and every node knows its place. */
#ifndef HPCPKG_UTIL_YAML_H
#define HPCPKG_UTIL_YAML_H

#include "util/diag.h"

enum { YAML_MAX_BYTES = 4 << 20 };
#define BYTE_ORDER_MARK "\ufeff"

enum yaml_kind { YAML_TEXT, YAML_LIST, YAML_MAP };

typedef VEC(const struct yaml *) yaml_nodes;

struct yaml {
    enum yaml_kind kind;
    bool plain; /* a scalar written without quotes */
    /* Of this subtree with its aliases expanded: its values, bytes of text and levels. */
    unsigned size, bytes, height;
    struct loc loc;
    const char *text;
    const struct yaml *key; /* set on the values of a map */
    yaml_nodes items;       /* of a list, or the values of a map */
};

/* Reads the one document of a file; an empty file gives an empty map. docs/reference/recipes.md
 * gives the limits. */
bool yaml_load(struct arena *a, const char *path, const struct yaml **out, struct diag *d);
/* For another program's file, whose slips are not ours to refuse. A `<<` and a key that is given
 * twice stay in their map as they are written. */
bool yaml_load_foreign(struct arena *a, const char *path, const struct yaml **out, struct diag *d);
/* A NUL has to follow the bytes. */
bool yaml_parse(struct arena *a, const char *path, const char *bytes, size_t length,
                const struct yaml **out, struct diag *d);
/* For what was kept of a file, in which no value is at its line any more. */
bool yaml_parse_kept(struct arena *a, const char *path, const char *text, const struct yaml **out,
                     struct diag *d);
/* The name of the first character in `text` that shows as a space or as nothing, but is neither
 * to YAML; NULL if there is none. */
const char *yaml_hidden_character(const char *text);

#endif
