/* The recipe repositories in force. The first one that has a name supplies its recipe. */
#ifndef HPCPKG_RECIPE_REPOS_H
#define HPCPKG_RECIPE_REPOS_H

#include "recipe/recipe.h"
#include "recipe/repo_index.h"
#include "util/map.h"
#include "util/reader.h"

/* A virtual and its providers, most wanted first. */
struct provider_order {
    const char *virtual;
    strs names;
    struct loc loc;
};
typedef VEC(struct provider_order) provider_orders;

enum host_rule_kind { HOST_RULE_ENV, HOST_RULE_PROGRAM, HOST_RULE_FILE, HOST_RULE_RUN };

/* One way to learn a fact. Without `value`, the fact is whatever the rule sees. */
struct host_rule {
    enum host_rule_kind kind;
    strs words; /* a variable, a program, a glob or a command */
    const char *match, *value;
};

struct host_fact {
    const char *name;
    VEC(struct host_rule) rules; /* the first that sees something counts */
};

struct repo {
    const char *dir;
    const char *name; /* `builtin`, or the folder's name */
    strs later;       /* the folders of the repositories after it, where `extends` looks */
    provider_orders providers;
    strs compilers; /* recipes that describe compilers, most wanted first */
    VEC(struct host_fact) host_facts;
    struct repo_index *index;
};

typedef VEC(const struct recipe *) recipe_list;

struct repos {
    struct arena *arena;
    const char *cache_dir;
    VEC(struct repo) list;
    /* The built-in repository supplies the compilers and tools even when it is not in the list. Its
     * `dir` may be NULL. */
    struct repo builtin;
    struct map loaded;
    /* Unless it is NULL, this adds what else is known of a package to each recipe that is found. */
    const struct recipe *(*amend)(void *context, const struct recipe *recipe);
    void *context;
    bool index_is_stale; /* a recipe that was read differs from what the index saw */
};

/* `dirs` holds folders and the word `builtin`. */
bool repos_open(struct arena *a, strs dirs, const char *builtin_dir, const char *cache_dir,
                struct repos *out, struct diag *d);
provider_orders repos_read_providers(struct reader *r, const struct yaml *map);

bool repos_define_host_fact(const struct repos *repos, const char *name);
/* Warns in `d` if a configured fact is unknown, or its value looks like a slip. */
void repos_check_host_fact(const struct repos *repos, const char *name, const char *value,
                           struct diag *d);

/* The functions down to repos_place read the files, and so are never out of date. */
const struct repo *repos_holder(const struct repos *repos, const char *name);
/* Sets *out to NULL if no repository has the name. */
bool repos_find(struct repos *repos, const char *name, const struct recipe **out, struct diag *d);
/* NULL also if the recipe does not load. */
const struct recipe *repos_find_or_null(struct repos *repos, const char *name);
bool repos_find_in(struct repos *repos, const struct repo *repo, const char *name,
                   const struct recipe **out, struct diag *d);
/* Applies `amend` to a recipe that came from elsewhere. NULL gives NULL. */
const struct recipe *repos_amend(const struct repos *repos, const struct recipe *recipe);
/* As repos_find, but an unknown name is an error, with a guess at what was meant. */
bool repos_need(struct repos *repos, const char *name, const struct recipe **out, struct diag *d);
/* Reads the files again, and remembers nothing. */
bool repo_load(struct arena *a, const struct repo *repo, const char *name,
               const struct recipe **out, struct diag *d);
strs repo_names(struct arena *a, const struct repo *repo);
strs repos_names(struct arena *a, const struct repos *repos);
/* "builtin/ucx/recipe.yaml:31" for a place in a repository, else the file's path and the line. */
const char *repos_place(struct arena *a, const struct repos *repos, struct loc loc);

/* These use the index, which is trusted until repos_refresh: checking it costs a system call for
 * each recipe. Whoever relies on the absence of a fact has to refresh, and try again if it changed.
 */
bool repos_open_index(struct repos *repos, struct diag *d);
bool repos_refresh(struct repos *repos, bool *changed, struct diag *d);
bool repos_indexed(const struct repos *repos, const char *name);
facts repos_facts(struct arena *a, const struct repos *repos, enum fact_kind kind,
                  const char *subject);
/* The recipes that may provide a virtual, by name. */
strs repos_providers(struct arena *a, const struct repos *repos, const char *virtual);

#endif
