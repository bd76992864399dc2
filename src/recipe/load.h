/* What the parts of the recipe loader share. The configuration loader reads specs with it too. */
#ifndef HPCPKG_RECIPE_LOAD_H
#define HPCPKG_RECIPE_LOAD_H

#include "recipe/recipe.h"
#include "util/reader.h"

/* An item of a list, with its own condition and those of the groups around it. */
struct item {
    const struct yaml *node;
    cond when;
};
typedef VEC(struct item) items;

/* As recipe_load_over, for a file that is already parsed. `search` may be NULL. */
bool recipe_from_yaml(struct arena *a, const struct yaml *doc, struct recipe_search *search,
                      const struct recipe **out, struct diag *d);
/* Checks what each file has to get right by itself: its format, its keys and its name. */
void load_heading(struct reader *r, const struct yaml *doc);
/* `doc` has been merged with all that it extends, and the recipe has its `dirs`. */
void load_recipe(struct reader *r, struct recipe *recipe, const struct yaml *doc);
/* The shared file that `name` stands for: in the repository of the file that names it, else in that
 * of a recipe which this extends. */
const char *load_shared_path(struct arena *a, strs dirs, const struct yaml *name,
                             const char *suffix);

/* Flattens a list's groups. Items that are maps may have `keys`, as well as `when` and `unless`. */
items load_items(struct reader *r, const struct yaml *list, const char *keys);
/* The value under `key` of an item that is a map, or else the item itself. */
const struct yaml *load_shorthand(struct reader *r, const struct item *item, const char *key);
/* `outer`, and any of the specs in `when`, and none of those in `unless`. */
cond load_cond(struct reader *r, cond outer, const struct yaml *when, const struct yaml *unless);
/* Counts one use of a condition against the file's limit. False if that is passed. */
bool load_spend_cond(struct reader *r, const struct yaml *node, cond when);
struct spec load_spec(struct reader *r, const struct yaml *node);
/* A spec that starts with the name of one package. */
struct spec load_named_spec(struct reader *r, const struct yaml *node);
/* Text in which `${...}` will be substituted. */
const char *load_template(struct reader *r, const struct recipe *recipe, const struct yaml *node);
strs load_templates(struct reader *r, const struct recipe *recipe, const struct yaml *list);
const char *load_pattern(struct reader *r, const struct yaml *node);

dependencies load_depends(struct reader *r, const struct yaml *list);
patches load_patches(struct reader *r, const struct yaml *list);
steps load_steps(struct reader *r, const struct recipe *recipe, const struct yaml *list);
env_changes load_env(struct reader *r, const struct recipe *recipe, const struct yaml *list);
/* `tests` have more keys than `checks`. */
checks load_checks(struct reader *r, const struct recipe *recipe, const struct yaml *list,
                   bool tests);
void load_build(struct reader *r, struct recipe *recipe, const struct yaml *map);
void load_releases(struct reader *r, struct recipe *recipe, const struct yaml *document);
resource_list load_resources(struct reader *r, const struct recipe *recipe,
                             const struct yaml *list);
void load_detect(struct reader *r, struct recipe *recipe, const struct yaml *map);
void load_hardware(struct reader *r, struct recipe *recipe, const struct yaml *list);
void load_fabric(struct reader *r, struct recipe *recipe, const struct yaml *map);
/* For lists in which each new name is compared with all before it. */
bool load_check_count(struct reader *r, const struct yaml *node, size_t count, const char *what);

/* load_spellings.c: these keys, which may stand in the recipe or in its SPELLINGS_FILE. */
#define SPELLING_KEYS "aliases other_names spack easybuild"
void load_spellings(struct reader *r, struct recipe *recipe, const struct yaml *doc);

#endif
