#include "host/fitness.h"

#include "host/changes.h"
#include "host/detect.h"
#include "util/fs.h"

/* A host that only runs binaries may lack the headers by which a copy is found, or have it off its
 * PATH. If the recipe cannot tell a version, the folder is all that there is to go by. */
static const char *unlisted_copy(struct host *host, const struct node *was)
{
    const struct recipe *recipe = repos_find_or_null(host->repos, was->name);
    const struct probe *probe = recipe ? &recipe->detect.version : NULL;
    if (!probe || !(probe->argv.n || probe->file || probe->name))
        return NULL;
    const char *version = detect_version_at(&host->memo, recipe, was->external);
    if (str_eq(version, was->version.text))
        return NULL;
    return version ? str_fmt(host->arena, "this host has %s@%s there", was->name, version)
                   : "none is found or declared there";
}

/* Its `env` is each site's own, as a licence server is. */
static const char *difference(struct host *host, const struct node *binary, const struct edge *edge)
{
    struct arena *a = host->arena;
    const struct node *was = edge->node;
    struct host_change change = host_change_of(host, was);
    if (!change.was)
        return NULL;
    if (!fs_is_dir(was->external))
        return "this host has no such folder";
    if (!change.now || !str_eq(change.now->external, was->external))
        return unlisted_copy(host, was);
    if (str_eq(node_text(a, change.now), node_text(a, was)) ||
        host_update_suits(host, binary, edge))
        return NULL;
    return str_fmt(a, "this host has %s there", node_text(a, change.now));
}

const char *host_unfit_for(struct host *host, const struct node *binary)
{
    EACH (edge, binary->deps) {
        const struct node *was = edge->node;
        const char *why =
            was->external && (edge->types & DEP_RUNTIME) ? difference(host, binary, edge) : NULL;
        if (why)
            return str_fmt(host->arena, "it was built with the host's %s in %s, and %s",
                           node_text(host->arena, was), was->external, why);
    }
    return NULL;
}
