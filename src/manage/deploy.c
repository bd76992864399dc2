#include "manage/deploy.h"

#include "export/view.h"
#include "graph/diff.h"
#include "graph/remake.h"
#include "install/working_tree.h"
#include "manage/checkouts.h"
#include "manage/renewal.h"
#include "modules/files.h"
#include "modules/publish.h"
#include "modules/publish_change.h"
#include "profile/stack_settings.h"
#include "stack/intent.h"
#include "store/lasting.h"
#include "store/lifecycle.h"
#include "store/profiles.h"
#include "util/fs.h"

struct deployment {
    struct installer *in;
    struct install_order *order;
    struct owner owner;
    strs roots;  /* the graph's */
    nodes whole; /* see deploy.h */
    bool has_copied_recipes;
    replacements renewals; /* of a direct request */
    size_t replaced;       /* result */
};

void deploy_release(struct store *store, struct profiles *p, strs hashes)
{
    nodes all = p->notes.n ? reach_of(store, hashes, true).installs : (nodes){0};
    EACH (node, all)
        if (profiles_note(p, (*node)->hash)->lifecycle == LIFECYCLE_PENDING) {
            profiles_edit_note(p, (*node)->hash)->lifecycle = LIFECYCLE_IN_FORCE;
            p->is_unsettled = true;
        }
}

bool deploy_note_nothing_moved(struct diag *d)
{
    return diag_note(d, "no name has moved; the same command goes on from here");
}

static bool differs(const struct deployment *dp, const struct profile *stack, struct intent intent)
{
    return !stack || !profile_is_live(stack) ||
           !hashes_equal(roots_all(dp->in->arena, stack->roots), intent.roots) ||
           !str_eq(stack->owner.name, dp->owner.name) || stack->owner.settings_are_lost ||
           !str_eq(stack->owner.settings, dp->owner.settings);
}

static replacements replacements_between(struct store *store, strs before, strs after)
{
    struct graph old = {.all = reach_of(store, before, false).installs},
                 fresh = {.all = reach_of(store, after, false).installs};
    differences list = graph_diff(store->arena, &old, &fresh);
    replacements pairs = {0};
    EACH (each, list)
        if (each->before && each->after)
            PUSH(store->arena, pairs, replacement_of(store, each->before, each->after));
    return pairs;
}

static bool has_rival_build(struct store *store, const struct profile *other,
                            const struct profile *stack)
{
    struct map releases = {0};
    strs of_stack = roots_all(store->arena, stack->roots);
    EACH (hash, of_stack)
        if (store_get(store, *hash))
            map_add(store->arena, &releases, node_label(store->arena, store_get(store, *hash)));
    strs of_other = roots_all(store->arena, other->roots);
    EACH (hash, of_other)
        if (!roots_have(stack->roots, *hash) && store_get(store, *hash) &&
            map_get(&releases, node_label(store->arena, store_get(store, *hash))))
            return true;
    return false;
}

/* A stack with no name is known by its path, and a CI runner's checkout may move. */
static void warn_of_twins(struct store *store, const struct profiles *p,
                          const struct profile *stack, struct diag *d)
{
    EACH (each, p->all)
        if (*each != stack && (*each)->owner.kind == OWNER_STACK && profile_is_live(*each) &&
            !(*each)->owner.name &&
            str_eq(path_base((*each)->owner.path), path_base(stack->owner.path)) &&
            has_rival_build(store, *each, stack))
            diag_warn(d,
                      "the builds of the stack %s keep their short names, since this file is "
                      "another stack; if the two are one, give it a `name` and `uninstall -f` that",
                      (*each)->owner.path);
}

/* The recipes are copied only once, as the checkout may be gone by the end of the builds. */
static bool copy_recipes(struct deployment *dp, struct store *store, const struct profile *stack,
                         struct diag *d)
{
    dp->has_copied_recipes =
        dp->has_copied_recipes || checkouts_copy(store, stack->id, &dp->owner, d);
    return dp->has_copied_recipes;
}

static bool commit_stack(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    struct deployment *dp = context;
    struct arena *a = p->arena;
    bool becomes_default = dp->owner.name && profiles_would_share_names(p, dp->owner);
    struct profile *stack = profiles_get(p, dp->owner);
    struct intent intent = intent_of(store, stack, dp->whole);
    EACH (hash, intent.roots)
        if (!store_get(store, *hash))
            return diag_fail(
                d, "another command has just removed or rolled back /%.*s; run this command again",
                SHORT_HASH, *hash);
    bool was_live = profile_is_live(stack), is_news = differs(dp, stack, intent),
         has_caught_up = intent.ahead.n != stack->owner.ahead.n; /* and nothing is to be undone */
    strs left_over = hashes_with(a, stack->pending, dp->roots);
    deploy_release(store, p, dp->roots);
    stack->owner = dp->owner;
    stack->owner.ahead = intent.ahead;
    if (becomes_default && p->default_stack != stack->id) {
        p->default_stack = stack->id;
        p->is_unsettled = true;
    }
    if (is_news || has_caught_up) {
        replacements pairs = replacements_between(store, roots_all(a, stack->roots), intent.roots);
        struct generation *made = profile_advance(p, stack, intent.roots, pairs, DEPARTURE_FORMER);
        dp->replaced = pairs.n;
        if (was_live && is_news)
            profile_allow_undo(p, stack, made);
        if (!was_live)
            warn_of_twins(store, p, stack, d);
    }
    left_over = hashes_without(a, left_over, roots_all(a, stack->roots));
    stack->pending = (strs){0};
    stack->partial = (struct partial){0};
    stack->former = hashes_with(a, stack->former, left_over);
    p->is_unsettled |= left_over.n > 0;
    return copy_recipes(dp, store, stack, d);
}

static strs not_among(struct arena *a, strs hashes, struct roots roots)
{
    strs rest = {0};
    EACH (hash, hashes)
        if (!roots_have(roots, *hash))
            PUSH(a, rest, *hash);
    return rest;
}

static void warn_of_other_owners(struct store *store, const struct profiles *p,
                                 replacements renewals, struct diag *d)
{
    EACH (each, p->all) {
        const struct owner *owner = &(*each)->owner;
        if (!renewals.n || owner->kind != OWNER_STACK || stack_settings_alters_builds(owner))
            continue;
        struct reach its = reach_of(store, roots_all(store->arena, (*each)->roots), false);
        EACH (old, renewals)
            if (map_get(&its.hashes, old->replaced))
                diag_warn(d, "%s keeps %s; `hpcpkg upgrade %s@%s` replaces it there too",
                          owner_text(p->arena, owner), replacement_id(p->arena, old, false),
                          old->name, old->replaced_version);
    }
}

/* After a failure, the roots that were installed count all the same. */
static bool commit_requests(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    struct deployment *dp = context;
    struct arena *a = p->arena;
    struct profile *requests = profiles_requests(p);
    strs installed = {0};
    EACH (hash, dp->roots)
        if (store_get(store, *hash))
            PUSH(a, installed, *hash);
    deploy_release(store, p, installed);
    requests->pending = hashes_without(a, requests->pending, dp->roots);
    strs leaving = {0};
    EACH (each, dp->renewals)
        if (roots_have(requests->roots, each->replaced))
            PUSH(a, leaving, each->replaced);
    leaving = hashes_set(a, leaving);
    strs coming = not_among(a, hashes_with(a, roots_after(a, leaving, dp->renewals), installed),
                            requests->roots);
    if (!coming.n && !dp->renewals.n)
        return true;
    struct generation *made =
        profile_change(p, requests, coming, leaving, dp->renewals, DEPARTURE_FORMER);
    dp->replaced = dp->renewals.n;
    warn_of_other_owners(store, p, dp->renewals, d);
    if (dp->renewals.n)
        profile_allow_undo(p, requests, made);
    return true;
}

/* All that the graph uses, and the stack does not have in force. */
static strs builds_beyond(const struct deployment *dp, struct store *store,
                          const struct profile *stack)
{
    struct arena *a = store->arena;
    strs had = stack ? roots_all(a, stack->roots) : (strs){0};
    return hashes_without(a, hashes_of(a, install_in_use(a, &dp->order->graph, ~0U)),
                          hashes_of(a, reach_of(store, had, true).installs));
}

/* The stack's configuration is noted before any build, so that the root can judge that whatever
 * comes of this command. What an earlier lock had left pending is given up, or a runner's root
 * could only grow. */
static bool note_partial(struct deployment *dp, struct store *store, struct profiles *p,
                         struct profile *stack, struct diag *d)
{
    struct arena *a = p->arena;
    strs given_up =
        hashes_without(a, stack->pending, hashes_with(a, dp->roots, hashes_of(a, dp->whole)));
    stack->pending = hashes_without(a, stack->pending, given_up);
    stack->former = hashes_with(a, stack->former, given_up);
    p->is_unsettled |= given_up.n > 0;
    stack->partial =
        (struct partial){dp->owner, hashes_with(a, present_hashes(store, stack->partial.builds),
                                                builds_beyond(dp, store, stack))};
    return copy_recipes(dp, store, stack, d);
}

static bool note_pending(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    struct deployment *dp = context;
    struct profile *profile = profiles_get(p, dp->owner);
    if (!dp->order->as_dependency)
        profile->pending =
            hashes_with(p->arena, profile->pending, not_among(p->arena, dp->roots, profile->roots));
    return dp->owner.kind != OWNER_STACK || note_partial(dp, store, p, profile, d);
}

/* Whether there is a generation to make, with nothing to install. It needs no lock. Somebody who
 * cannot write to the root may still ask for what others have asked for. */
static bool is_due(const struct deployment *dp, const struct profile *profile, struct intent intent)
{
    struct store *store = dp->in->store;
    bool is_stack = dp->owner.kind == OWNER_STACK, all_asked_for = true, is_new = dp->renewals.n;
    EACH (node, dp->order->graph.all)
        is_new |= !(*node)->install.upstream && lifecycle_of(store, *node) == LIFECYCLE_PENDING;
    EACH (hash, dp->roots) {
        all_asked_for &= profiles_ask_for(store_profiles(store), *hash);
        is_new |= !is_stack && !roots_have(profile->roots, *hash);
    }
    if (is_stack)
        is_new |= differs(dp, profile, intent) || profile->pending.n || profile->partial.builds.n ||
                  !str_eq(profile->owner.path, dp->owner.path) ||
                  intent.ahead.n != profile->owner.ahead.n ||
                  (dp->owner.name && !modules_has_stack(store->arena, store->root, dp->owner.name));
    return is_new && (store_is_writable(store) || !all_asked_for ||
                      (is_stack && profile &&
                       !hashes_equal(roots_all(store->arena, profile->roots), intent.roots)));
}

/* The lifecycle of the new installs until the generation is made. The first builds of a stack with
 * no name, like those that are asked for directly, take their short names as they come. */
static enum lifecycle lifecycle_meanwhile(const struct deployment *dp, const struct profiles *p)
{
    const struct profile *profile = profiles_find(p, dp->owner);
    if (!profiles_would_share_names(p, dp->owner))
        return LIFECYCLE_UNSEEN;
    bool waits = dp->owner.kind == OWNER_STACK
                     ? dp->owner.name || (profile && profile_is_live(profile))
                     : dp->renewals.n > 0;
    return waits ? LIFECYCLE_PENDING : LIFECYCLE_IN_FORCE;
}

static bool install_and_commit(struct deployment *dp, bool builds, struct diag *d)
{
    struct installer *in = dp->in;
    struct arena *a = in->arena;
    bool is_stack = dp->owner.kind == OWNER_STACK;
    struct profiles_edit commit = {is_stack ? commit_stack : commit_requests, dp};
    if (builds && !dp->renewals.n &&
        !publish_change(&in->publisher, (struct profiles_edit){note_pending, dp}, d))
        return false;
    if (install_graph(in, dp->order, d))
        return publish_change(&in->publisher, commit, d);
    if (dp->order->meanwhile)
        return deploy_note_nothing_moved(d);
    if (!is_stack)
        publish_change(&in->publisher, commit, &(struct diag){.arena = a});
    return false;
}

static const struct node *as_requested(struct remake *r, const struct node *node,
                                       const struct node *was)
{
    const struct deployment *dp = r->context;
    if (was->install.requested || !hashes_have(dp->roots, was->hash))
        return node;
    struct node *copy = node_copy(r->arena, node);
    copy->install.requested = true;
    return copy;
}

static bool deploy_whole(struct deployment *dp, const struct profiles *p, struct diag *d)
{
    struct installer *in = dp->in;
    struct publisher *pub = &in->publisher;
    struct arena *a = in->arena;
    struct graph *graph = &dp->order->graph;
    struct lock lock;
    nodes missing = install_in_use(a, graph, STATES_MISSING);
    bool builds = missing.n, has_trees = working_trees_in(graph),
         has_short_names = profiles_would_share_names(p, dp->owner);
    if (dp->owner.kind == OWNER_REQUEST && !has_trees)
        dp->renewals = renewals_in(in->store, graph);
    const struct profile *profile = profiles_find(p, dp->owner);
    struct intent intent = intent_of(in->store, profile, dp->whole);
    dp->order->meanwhile = lifecycle_meanwhile(dp, p);
    bool ok;
    if (builds || is_due(dp, profile, intent)) {
        ok = publisher_stay(pub, LOCK_SHARED, &lock, d) && install_and_commit(dp, builds, d);
        publisher_leave(pub, &lock);
    } else {
        if (profile)
            checkouts_refresh(in->store, profile, d);
        ok = install_graph(in, dp->order, d) && publish_settle(pub, d);
    }
    if (!ok || (lasting_any_is_dead(in->store, missing) && !publish_lasting(pub, d)))
        return false;
    *graph = remake_graph(&(struct remake){.arena = a, .edit = as_requested, .context = dp}, graph);
    if (dp->replaced)
        observer_notice(in->observer,
                        str_fmt(a, "this replaced %zu install%s; `hpcpkg rollback` undoes it",
                                dp->replaced, plural(dp->replaced)));
    views_catch_up(pub, has_trees ? dp->order->built : (nodes){0}, d);
    return !has_short_names || publish_host_copies(pub, graph->roots, true, d);
}

static bool deploy_part(struct deployment *dp, const struct profiles *p, struct diag *d)
{
    struct installer *in = dp->in;
    struct publisher *pub = &in->publisher;
    struct lock lock;
    dp->order->meanwhile = lifecycle_meanwhile(dp, p);
    if (dp->owner.kind != OWNER_STACK || !store_is_writable(in->store) ||
        !builds_beyond(dp, in->store, profiles_find(p, dp->owner)).n)
        return install_graph(in, dp->order, d);
    bool ok = publisher_stay(pub, LOCK_SHARED, &lock, d) &&
              publish_change(pub, (struct profiles_edit){note_pending, dp}, d) &&
              install_graph(in, dp->order, d);
    publisher_leave(pub, &lock);
    return ok;
}

bool deploy(struct installer *in, struct install_order *order, nodes whole, enum extent extent,
            struct diag *d)
{
    const struct config *config = in->host->config;
    const struct profiles *p;
    if (extent == DEPLOY_JOB)
        return install_graph(in, order, d);
    struct deployment dp = {.in = in,
                            .order = order,
                            .owner = config->stack.document ? stack_owner(in->arena, config)
                                                            : DIRECT_REQUESTS,
                            .roots = hashes_of(in->arena, order->graph.roots),
                            .whole = whole};
    if (config->stack.document)
        dp.owner.settings = stack_settings_describe(in->arena, config->stack.document);
    return store_need_profiles(in->store, &p, d) &&
           (extent == DEPLOY_WHOLE ? deploy_whole : deploy_part)(&dp, p, d);
}

static bool make_default(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    struct profile *stack;
    if (!profiles_need_stack(p, context, &stack, d) || !profile_need_live(stack, d))
        return false;
    strs of_stack = roots_all(store->arena, stack->roots);
    EACH (hash, of_stack)
        if (!store_get(store, *hash)) {
            diag_fail(d, "the stack %s lacks /%.*s or something that it needs", stack->owner.name,
                      SHORT_HASH, *hash);
            return diag_hint(d, "install the stack again first");
        }
    if (p->default_stack != stack->id)
        profiles_make_default(p, stack);
    return true;
}

bool deploy_as_default(struct publisher *pub, const char *name, struct diag *d)
{
    return publish_change(pub, (struct profiles_edit){make_default, str_dup(pub->arena, name)}, d);
}
