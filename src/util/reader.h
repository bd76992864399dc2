/* Typed access to a YAML tree. The first error sticks and later calls return empty values, so a
 * loader reads straight through and looks at `failed` once. Every function accepts NULL for a
 * node that is absent. */
#ifndef HPCPKG_UTIL_READER_H
#define HPCPKG_UTIL_READER_H

#include "util/json.h"
#include "util/yaml.h"

/* A path whose meaning rested on the environment, and what it came to. */
struct expansion {
    const struct yaml *node;
    const char *path;
};
typedef VEC(struct expansion) expansions;

struct reader {
    struct arena *arena;
    struct diag *diag;
    bool failed;
    size_t spent;
    expansions *expanded; /* unless it is NULL, it gets those that are read */
};

/* Records an error at `node`. True if it is the first, so that the caller may add hints. */
bool read_fail(struct reader *r, const struct yaml *node, const char *format, ...) PRINTF_LIKE(3);
/* Records the error that another function has just left in r->diag as being at `node`. */
void read_blame(struct reader *r, const struct yaml *node);
/* Counts memory that a file's values take once they are parsed. False, and an error, once it is
 * over the limit. */
bool read_spend(struct reader *r, const struct yaml *node, size_t bytes);

/* Whether the node is absent, left blank, `~` or `null`. */
bool read_is_empty(const struct yaml *node);
/* The same lists and maps, with what `leaf` makes of each text. */
json_t *read_as_json(const struct yaml *node, json_t *(*leaf)(const struct yaml *));
/* A `leaf` for read_as_json, whose result reads back as the same YAML. */
json_t *read_text_as_json(const struct yaml *node);
/* The value under `key`. NULL if it is absent or left empty, or if `map` is no map. */
const struct yaml *read_key(const struct yaml *map, const char *key);
/* As read_key, but absence is an error. */
const struct yaml *read_needed(struct reader *r, const struct yaml *map, const char *key);
/* Checks that `node` is a map whose keys are all among the space-separated `known`. */
void read_keys(struct reader *r, const struct yaml *node, const char *known);
/* The values of a map with free keys. */
yaml_nodes read_map(struct reader *r, const struct yaml *node);
/* The items of a list. Anything else stands for a list of one. */
yaml_nodes read_list(struct reader *r, const struct yaml *node);
/* One list of the items of both, which stands where `later` does. */
const struct yaml *read_joined(struct arena *a, const struct yaml *earlier,
                               const struct yaml *later);
/* NULL if the node is absent or is not text. Outside quotes, it refuses what a web page or a word
 * processor puts in place of spaces, quotes and dashes. */
const char *read_text(struct reader *r, const struct yaml *node);
/* As read_text, for text that only people read, which may hold anything. */
const char *read_prose(struct reader *r, const struct yaml *node);
strs read_texts(struct reader *r, const struct yaml *node);
bool read_bool(struct reader *r, const struct yaml *node, bool fallback);
/* A whole number from `least` to `most`; 0 if it is absent. */
unsigned read_number(struct reader *r, const struct yaml *node, unsigned least, unsigned most);
/* `$NAME` and `${NAME}` are variables of the environment, and `$$` is a `$`. A relative path starts
 * from the file that holds it. */
const char *read_absolute_path(struct reader *r, const struct yaml *node);
strs read_absolute_paths(struct reader *r, const struct yaml *node);
/* A copy of the tree that gives these paths in any environment. */
const struct yaml *read_with_expansions(struct arena *a, const struct yaml *tree, expansions list);
/* The position of the node's text among the space-separated `choices`; 0 if it is absent. */
unsigned read_choice(struct reader *r, const struct yaml *node, const char *choices);
/* The position, among `keys`, of the one key that `map` has; its value goes to `value`. */
unsigned read_one_of(struct reader *r, const struct yaml *map, const char *keys,
                     const struct yaml **value);
/* Refuses a `format:` key that names a newer format than `newest`. */
void read_format(struct reader *r, const struct yaml *document, unsigned newest);

#endif
