/* From the names by which a build looks for things, to recipes. */
#include "draft/survey.h"
#include "graph/node.h"
#include "graph/toolchain.h"
#include "util/fs.h"

enum { MOST_NAMED = 12 };
/* These come with the compiler or the system. */
#define EVERYWHERE " c m dl rt util pthread threads openmp gomp stdc++ gfortran gcc atomic git "

struct found_need {
    const char *name, *versions;
    unsigned types;
    enum demand demand;
};

struct matcher {
    struct survey *s;
    struct repos *repos;
    struct map by_other_name;
    VEC(struct found_need) found;
};

static const char *plain(struct arena *a, const char *name)
{
    name = str_lower(a, name);
    return str_or(pattern_replace(a, "[_.:]+", "-", name), name);
}

static void index_other_names(struct matcher *m)
{
    struct arena *a = m->s->arena;
    strs names = repos_names(a, m->repos);
    EACH (name, names) {
        const struct recipe *recipe = repos_find_or_null(m->repos, *name);
        strs others = STRS(a, *name);
        if (!recipe || recipe_is_compiler(recipe))
            continue;
        strs_extend(a, &others, recipe->found_as);
        strs_extend(a, &others, recipe->other_names);
        EACH (other, others)
            if (other == others.at || !map_get(&m->by_other_name, plain(a, *other)))
                map_put(a, &m->by_other_name, plain(a, *other), recipe);
    }
}

static bool is_tool(const struct recipe *recipe)
{
    return str_eq(recipe->category, "build tool");
}

/* A package of an interpreter's may have the name of a library, and is not that library. */
static bool suits(const struct matcher *m, const struct need *need, const struct recipe *recipe)
{
    const struct build_system *system = &BUILD_SYSTEMS[recipe->build.system];
    if (system->search_variable)
        return str_eq(system->name, m->s->system);
    return need->kind == NEED_ANY || is_tool(recipe);
}

/* The recipe or the virtual that it stands for, or NULL. */
static const char *name_for(struct matcher *m, const struct need *need)
{
    struct arena *a = m->s->arena;
    const char *name = plain(a, need->name), *bare = str_or(str_after(name, "lib"), name);
    const char *stem = str_or(pattern_replace(a, "-?[0-9][0-9-]*$", "", bare), bare);
    strs tried =
        need->kind == NEED_ANY
            ? STRS(a, name, bare, str_fmt(a, "lib%s", bare), stem, str_fmt(a, "lib%s", stem))
            : STRS(a, name, str_fmt(a, "py-%s", name), str_fmt(a, "%s-%s", m->s->system, name));
    EACH (each, tried) {
        const struct recipe *recipe = map_get(&m->by_other_name, *each);
        if (recipe && suits(m, need, recipe))
            return recipe->name;
        if (need->kind == NEED_ANY && repos_providers(a, m->repos, *each).n)
            return *each;
    }
    return NULL;
}

/* Whether to require an optional dependency: the build would take the host's copy if it found one,
 * and declaring it costs little. It is small and needs nothing, or is a library that the host has.
 */
static bool is_cheap(struct arena *a, const struct recipe *recipe)
{
    if (recipe->releases.n) {
        EACH (dep, recipe->depends)
            if (dep->types & DEP_LINK)
                return false;
        return !recipe->build.minutes;
    }
    bool is_there = !recipe->detect.programs.n && strs_has(recipe->detect.prefixes, "/usr");
    EACH (file, recipe->detect.files)
        is_there &= fs_exists(path_join(a, "/usr", *file));
    return is_there;
}

static unsigned types_for(struct matcher *m, const struct need *need, const char *name)
{
    const struct recipe *recipe = repos_find_or_null(m->repos, name);
    if (need->kind != NEED_ANY)
        return need->kind == NEED_TO_RUN ? DEP_BUILD | DEP_RUN : DEP_BUILD;
    if (recipe)
        return is_tool(recipe) || BUILD_SYSTEMS[recipe->build.system].search_variable
                   ? DEP_BUILD
                   : DEP_BUILD | DEP_LINK;
    /* The providers of a virtual such as MPI bring the programs that start what links them. */
    strs providers = repos_providers(m->s->arena, m->repos, name);
    EACH (provider, providers) {
        recipe = repos_find_or_null(m->repos, *provider);
        if (recipe && recipe->detect.programs.n)
            return DEP_BUILD | DEP_LINK | DEP_RUN;
    }
    return DEP_BUILD | DEP_LINK;
}

static void add_need(struct matcher *m, const struct need *need, const char *name)
{
    const struct recipe *recipe = repos_find_or_null(m->repos, name);
    struct found_need found = {name, need->versions, types_for(m, need, name), need->demand};
    if (found.demand == DEMAND_OPTIONAL && recipe &&
        (need->kind != NEED_ANY || is_cheap(m->s->arena, recipe)) && !str_eq(name, m->s->system))
        found.demand = DEMAND_REQUIRED;
    /* The system brings its interpreter, which only a version gives a reason to name. */
    if (str_eq(name, m->s->system) && !found.versions)
        return;
    EACH (known, m->found)
        if (str_eq(known->name, name)) {
            if (found.demand > known->demand)
                *known = found;
            else if (found.demand == known->demand)
                *known = (struct found_need){name, str_or(known->versions, found.versions),
                                             known->types | found.types, found.demand};
            return;
        }
    PUSH(m->s->arena, m->found, found);
}

static void write_need(struct buf *b, const struct found_need *need)
{
    struct arena *a = b->arena;
    strs types = dep_type_names(a, need->types);
    const char *spec =
        need->versions ? str_fmt(a, "\"%s@%s\"", need->name, need->versions) : need->name;
    buf_add(b, need->demand == DEMAND_REQUIRED ? "  - " : "  # - ");
    if (need->types == (DEP_BUILD | DEP_LINK))
        buf_add(b, spec);
    else
        buf_fmt(b, types.n > 1 ? "{spec: %s, type: [%s]}" : "{spec: %s, type: %s}", spec,
                strs_join(a, types, ", "));
    buf_add(b, need->demand == DEMAND_REQUIRED   ? "\n"
               : need->demand == DEMAND_OPTIONAL ? "  # it may use this\n"
                                                 : "  # not by default\n");
}

const char *depends_text(struct survey *s, struct repos *repos, const char *own_name,
                         struct diag *d)
{
    struct arena *a = s->arena;
    struct matcher m = {.s = s, .repos = repos};
    struct buf b = {.arena = a};
    strs unknown = {0};
    if (s->needs.n)
        index_other_names(&m);
    EACH (need, s->needs) {
        if (!pattern_find(a, "^[A-Za-z][A-Za-z0-9_.+:-]*$", need->name) ||
            strchr(need->name, '\n') ||
            (need->kind == NEED_ANY && strcasestr(EVERYWHERE, str_fmt(a, " %s ", need->name))))
            continue;
        const char *name = name_for(&m, need);
        strs own = STRS(a, plain(a, own_name), plain(a, str_or(s->name, own_name)));
        if (strs_has(own, name) || strs_has(own, plain(a, need->name)))
            continue;
        if (name)
            add_need(&m, need, name);
        else if (need->demand == DEMAND_REQUIRED)
            strs_add_once(a, &unknown, need->name);
    }
    EACH (need, m.found)
        write_need(&b, need);
    if (unknown.n) {
        const char *names = strs_phrase(a, unknown, "and", MOST_NAMED);
        buf_fmt(&b, "  # No recipe was found for %s.\n", names);
        diag_warn(d, "the source asks for %s, for which no recipe was found", names);
    }
    return buf_text(&b);
}
