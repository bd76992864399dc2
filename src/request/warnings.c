#include "request/warnings.h"

#include "audit/host_libraries.h"
#include "host/advisories.h"
#include "host/changes.h"
#include "store/lifecycle.h"

void warn_of_stale_reuse(struct store *store, const struct graph *graph, struct diag *d)
{
    EACH (each, graph->all) {
        const struct node *node = *each;
        const struct today *today = &node->today;
        if (node->install.state != NODE_INSTALLED && node->install.state != NODE_CACHED)
            continue;
        const struct release *release = today->recipe_is_gone || !today->recipe
                                            ? NULL
                                            : recipe_release(today->recipe, node->version.text);
        if (today->recipe_is_gone)
            diag_warn(d, "%s is reused, but has no recipe any more, and so cannot be built again",
                      node_id(d->arena, node));
        else if (today->recipe_changed)
            diag_warn(
                d,
                "%s is reused, but its recipe has changed since it was built; --fresh builds it anew",
                node_id(d->arena, node));
        strs missing = node->install.state == NODE_INSTALLED
                           ? host_libraries_missing(d->arena, node)
                           : (strs){0};
        EACH (name, missing)
            diag_warn(d,
                      "%s is reused, but cannot start without the host's %s; " HOST_LIBRARY_REMEDY,
                      node_id(d->arena, node), *name);
        if (release && release->deprecated)
            diag_warn(d, "%s is reused, but its version is deprecated; --fresh chooses anew",
                      node_id(d->arena, node));
        if (lifecycle_of(store, node) == LIFECYCLE_REPLACED && lifecycle_successor(store, node))
            diag_warn(d, "%s is reused, but an upgrade has replaced it", node_id(d->arena, node));
    }
}

enum { MOST_SPELLED_OUT = 8 };

static const char *subject_text(struct arena *a, const struct node *node)
{
    return node->external
               ? str_fmt(a, "unless its vendor has mended it, the host's %s", node_label(a, node))
               : node_id(a, node);
}

static void warn_of_finding(const struct node *node, const struct finding *found, struct diag *d)
{
    struct arena *a = d->arena;
    const struct advisory *advisory = found->advisory;
    const char *what = str_fmt(a, "%s%s%s", advisory->id, advisory->summary ? ": " : "",
                               str_or(advisory->summary, ""));
    if (found->patch)
        diag_warn(
            d,
            "%s was built without %s, which `hpcpkg upgrade %s@%s` applies, and is affected by %s",
            node_id(a, node), found->patch, node->name, node->version.text, what);
    else
        diag_warn(d, "%s is affected by %s", subject_text(a, node), what);
}

static void warn_of_findings(const struct config *config, const struct node *node, struct map *told,
                             struct diag *d)
{
    findings all =
        map_add(d->arena, told, node->hash) ? advisories_affecting(d->arena, node) : (findings){0};
    findings open = {0};
    strs ids = {0};
    EACH (found, all)
        if (!acceptance_holds(acceptances_find(config->accept, found->advisory->id)))
            PUSH(d->arena, open, *found);
    EACH (found, open) {
        if (open.n <= MOST_SPELLED_OUT)
            warn_of_finding(node, found, d);
        else
            PUSH(d->arena, ids, found->advisory->id);
    }
    if (ids.n)
        diag_warn(d, "%s is affected by %zu advisories, which `hpcpkg info %s` describes: %s",
                  subject_text(d->arena, node), ids.n, node->name, strs_join(d->arena, ids, ", "));
}

/* An external counts only if it is there at run time. */
void warn_of_advisories(struct host *host, const struct graph *graph, struct diag *d)
{
    struct map told = {0};
    for (size_t i = graph->all.n; i-- > 0;) {
        const struct node *node = graph->all.at[i];
        if (!node->external || graph_has_root(graph, node))
            warn_of_findings(host->config, node, &told, d);
        EACH (edge, node->deps)
            if (edge->node->external && (edge->types & DEP_RUNTIME))
                warn_of_findings(host->config, host_edge_today(host, edge), &told, d);
    }
}
