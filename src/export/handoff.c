#include "export/handoff.h"

#include "host/place.h"
#include "modules/publish_change.h"
#include "store/lasting.h"
#include "util/fs.h"

static void add_with_needs(struct publisher *pub, const struct node *node, struct map *seen,
                           handoff *out)
{
    static const struct recipe lost;
    if (!map_add(pub->arena, seen, node->hash))
        return;
    EACH (edge, node->deps)
        if (edge->types & (DEP_LINK | DEP_RUN))
            add_with_needs(pub, edge->node, seen, out);
    const struct recipe *recipe = repos_find_or_null(pub->host->repos, node->name);
    if (!recipe && !node->external)
        recipe = place_kept_recipe(pub->arena, node);
    PUSH(pub->arena, *out, {node, recipe ? recipe : &lost, NULL});
}

/* Gives the first install that has no path, or NULL. */
static const struct node *find_paths(struct store *store, const char *stack, handoff all)
{
    EACH (each, all) {
        each->path = each->node->external;
        if (!each->path && !(each->path = lasting_path(store, stack, each->node)))
            return each->node;
    }
    return NULL;
}

static bool leads_there(const struct handed_out *each, struct diag *d)
{
    struct arena *a = d->arena;
    const char *real = path_real(a, each->path);
    if (each->node->external || str_eq(real, path_real(a, each->node->install.prefix)))
        return true;
    diag_fail(d, "%s has been replaced, and its lasting path leads to %s", node_id(a, each->node),
              path_base(str_or(real, "nothing")));
    return diag_hint(d, "export what is in force; --stack NAME takes a stack as the root has it");
}

bool handoff_gather(struct publisher *pub, nodes installs, const char *stack, handoff *out,
                    struct diag *d)
{
    struct map seen = {0};
    *out = (handoff){0};
    store_sort(installs);
    EACH (install, installs)
        add_with_needs(pub, *install, &seen, out);
    if (find_paths(pub->store, stack, *out) && store_is_writable(pub->store) &&
        !publish_lasting(pub, d))
        return false;
    const struct node *lacking = find_paths(pub->store, stack, *out);
    if (lacking) {
        diag_fail(d, "%s has no lasting path yet", node_id(d->arena, lacking));
        return diag_hint(d, "the owner of %s makes them with `hpcpkg module refresh`",
                         str_or(lacking->install.upstream, pub->store->root));
    }
    EACH (each, *out)
        if (!leads_there(each, d))
            return false;
    return true;
}
