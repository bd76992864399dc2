#include "cli/judging.h"

#include "cli/how_to_use.h"
#include "cli/lookup.h"
#include "graph/match.h"
#include "profile/stack_settings.h"
#include "store/lifecycle.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "util/fs.h"

typedef VEC(strs) repo_lists;

struct diag *judging_diag(struct judging *j)
{
    if (!j->problem.message)
        return &j->problem;
    struct diag *ignored = NEW(j->problem.arena, struct diag);
    ignored->arena = j->problem.arena;
    return ignored;
}

bool judging_is_pinned(struct judging *j, const struct node *install, const struct node *successor)
{
    return successor && layout_pins_old(&j->layout, install, successor);
}

static bool find_installs(struct session *s, bool in_use, struct judging *j)
{
    struct spec query;
    nodes all = {0};
    if (!session_spec(s, &query) || !lookup_to_judge(s, &query, &all))
        return false;
    EACH (node, all) {
        const struct node *successor = in_use ? lifecycle_successor(&s->store, *node) : NULL;
        if (!successor || judging_is_pinned(j, *node, successor))
            PUSH(s->arena, j->installs, *node);
    }
    return true;
}

static void add_judge(struct session *s, const struct scope *scope, struct judging *j)
{
    struct judge judge = {.scope = scope};
    struct session *own = s;
    EACH (node, j->installs)
        if (scope_has(scope, (*node)->hash))
            PUSH(s->arena, judge.installs, *node);
    if (scope->stack && !judge.installs.n)
        return;
    if ((!scope->stack || session_for_stack(s, scope->stack, &own)) &&
        session_open_recipes(own, &judge.world)) {
        PUSH(s->arena, j->judges, judge);
        return;
    }
    diag_note(s->diag, "so its advisories are unknown");
    *judging_diag(j) = *s->diag;
    diag_clear(s->diag);
}

/* The stacks that may have other recipes than the root, each with all that it has heard of. */
static profile_list stacks_with_recipes(struct arena *a, const struct profiles *p)
{
    profile_list all = profiles_configured(a, p), found = {0};
    EACH (each, all) {
        struct profile *stack = NEW(a, struct profile);
        *stack = **each;
        if (stack_settings_put_back_dropped(a, &stack->owner) ||
            stack_settings_alters_builds(&stack->owner))
            PUSH(a, found, stack);
    }
    return found;
}

/* The `repos` of an upstream's configuration and of its stacks. False if one cannot be had. */
static bool list_upstream_repos(struct session *s, const char *root, repo_lists *out)
{
    struct arena *a = s->arena;
    const char *file = root_path(a, root, ROOT_CONFIG),
               *folder = root_path(a, root, ROOT_GENERATIONS);
    struct diag ignored = {.arena = a};
    struct config base, its;
    config_init(a, &base);
    bool whole = !fs_exists(file) || config_merge_file(a, &base, file, &ignored);
    if (!whole)
        config_init(a, &base);
    PUSH(a, *out, base.repos);
    profile_list stacks = stacks_with_recipes(a, store_upstream_profiles(&s->store, root));
    EACH (stack, stacks)
        if (stack_settings_config(a, folder, *stack, &base, &its, &ignored))
            PUSH(a, *out, its.repos);
        else
            whole = false;
    return whole;
}

/* A site may keep its recipes where its users cannot read them, so that is only a warning. */
static void add_upstream_judges(struct session *s, struct judging *j)
{
    struct arena *a = s->arena;
    struct map seen = {0};
    EACH (upstream, s->store.upstreams.found) {
        struct diag before = *s->diag;
        repo_lists all = {0};
        bool whole = list_upstream_repos(s, upstream->root, &all);
        EACH (repos, all) {
            struct session *own;
            if (!map_add(a, &seen, strs_join(a, *repos, "\n")))
                continue;
            if (session_for_repos(s, *repos, &own))
                PUSH(a, j->judges, {.world = session_world(own), .installs = j->installs});
            else
                whole = false;
        }
        *s->diag = before;
        if (!whole)
            diag_warn(
                s->diag,
                "not all recipes of the upstream %s can be read, so their advisories are unknown",
                upstream->root);
    }
}

/* A stack whose recipes cannot be had has been complained of, if any of the installs is its own. */
static void add_other_judges(struct session *s, const struct profiles *p, struct judging *j)
{
    struct diag before = *s->diag;
    profile_list stacks = stacks_with_recipes(s->arena, p);
    EACH (stack, stacks) {
        struct session *own;
        if (session_for_stack(s, *stack, &own))
            PUSH(s->arena, j->judges, {.world = session_world(own), .installs = j->installs});
    }
    if (stacks.n)
        PUSH(s->arena, j->judges, {.world = session_world(s), .installs = j->installs});
    *s->diag = before;
}

recipe_list judging_recipes(struct session *s)
{
    recipe_list all = session_recipes(s);
    profile_list stacks = stacks_with_recipes(s->arena, store_profiles(&s->store));
    EACH (stack, stacks) {
        struct session *own;
        if (session_for_stack(s, *stack, &own)) {
            recipe_list its = session_recipes(own);
            PUSH_ALL(s->arena, all, its);
        } else {
            diag_warn(s->diag, "%s", diag_line(s->diag));
            diag_clear(s->diag);
        }
    }
    return all;
}

bool judging_open(struct session *s, bool in_use, struct judging *out)
{
    const struct profiles *p;
    *out = (struct judging){.layout = written_layout(s), .problem.arena = s->arena};
    if (!store_need_profiles(&s->store, &p, s->diag) || !find_installs(s, in_use, out))
        return false;
    bool is_part = s->named || s->call.words.n;
    scopes all = scopes_of(&s->store, p, s->named, is_part ? out->installs : (nodes){0});
    EACH (scope, all)
        add_judge(s, scope, out);
    add_other_judges(s, p, out);
    add_upstream_judges(s, out);
    return true;
}

bool judging_end(struct session *s, struct judging *j)
{
    advisory_db_is_sound(s->imported, true, judging_diag(j));
    if (!j->problem.message)
        return true;
    j->problem.warnings = s->diag->warnings;
    *s->diag = j->problem;
    return false;
}
