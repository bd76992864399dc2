#include "install/scratch_build.h"

#include "graph/drift.h"
#include "graph/prefix.h"
#include "graph/resources.h"
#include "host/place.h"
#include "install/job.h"
#include "install/worker.h"
#include "store/paths.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <limits.h>
#include <unistd.h>

static void pass_on(void *context, const struct event *event)
{
    const struct job *job = context;
    struct event own = *event;
    own.node = job->node;
    observer_tell(job->installer->observer, own);
}

static bool run_job(struct installer *in, struct job job, struct diag *d)
{
    struct lock lock;
    job.make_flags = str_fmt(in->arena, "-j%u", in->options.jobs);
    if (in->options.sandboxed)
        in->sandbox = sandbox_probe(in->arena);
    bool ok = publisher_enter(&in->publisher, LOCK_SHARED, &lock, d) &&
              worker_run(job_build, &job, (struct observer){pass_on, &job}, d);
    observer_tell(in->observer, (struct event){.kind = EVENT_ABANDONED, .node = job.node});
    lock_release(&lock);
    return ok;
}

bool scratch_build_until(struct installer *in, const struct node *node, const char *until,
                         const char **build_dir, struct diag *d)
{
    struct job job = job_for(in, node, NULL, true);
    struct plan plan;
    job.kind = JOB_STOP_EARLY;
    job.options.until = until;
    if (!plan_make(in->arena, in->host, node, &job.options, &plan, d))
        return false;
    *build_dir = plan.build_dir;
    return run_job(in, job, d);
}

/* Of a host's tool a record has only the outline, which is enough to find it. */
static const struct node *tool_of(struct installer *in, const struct node *outline, struct diag *d)
{
    const struct node *tool = store_get(in->store, outline->hash);
    if (!tool && str_eq(prefix_hash(outline->install.prefix), outline->hash)) {
        diag_fail(d, "it was built with %s, which is not installed", node_id(in->arena, outline));
        diag_hint(d, "install that again first");
        return NULL;
    }
    if (!tool) {
        struct node *external = node_copy(in->arena, outline);
        external->external = outline->install.prefix;
        external->install.state = NODE_EXTERNAL;
        tool = external;
    }
    return place_on_host(in->host, &tool, d) ? tool : NULL;
}

/* The prefix is out of sight during the build, and so a recipe that is kept there is copied. */
static bool take_kept_recipe(struct arena *a, struct node *node, const char *scratch,
                             struct diag *d)
{
    const char *prefix = node->install.prefix, *kept = meta_path(a, scratch, META_RECIPES);
    if (!fs_make_dirs(kept, d) || !tree_copy(meta_path(a, prefix, META_RECIPES), kept, d))
        return false;
    struct node copied = {.name = node->name, .install.prefix = scratch};
    node->today.recipe = place_kept_recipe(a, &copied);
    node->today.archive = drift_find_archive(node, node->today.recipe);
    return !drift_of(node, node->today.recipe, node->today.site_args) ||
           diag_fail(d, "neither its own copy of its recipe nor today's, with today's `args`, "
                        "gives its hash");
}

static struct node *as_it_was_planned(struct installer *in, const struct node *install,
                                      const char *scratch, struct diag *d)
{
    struct arena *a = in->arena;
    place_on_host(in->host, &install, &(struct diag){.arena = a});
    struct node *node = node_copy(a, install);
    node->install.state = NODE_TO_BUILD;
    node_renew_urls(a, node);
    node->deps = node->built_with = (edges){0};
    PUSH_ALL(a, node->deps, install->deps);
    EACH (edge, install->built_with) {
        PUSH(a, node->deps, {tool_of(in, edge->node, d), edge->types, edge->virtuals});
        if (!node->deps.at[node->deps.n - 1].node)
            return NULL;
    }
    edges_sort(node->deps);
    if ((node->today.recipe_is_gone || drift_of(node, node->today.recipe, node->today.site_args)) &&
        !take_kept_recipe(a, node, scratch, d))
        return NULL;
    return node;
}

/* What has to be equal, by path. A site's `permissions` may have changed all of a mode but this. */
static bool describe_files(struct arena *a, const char *top, strs *paths, struct map *out,
                           struct diag *d)
{
    tree_entries entries;
    if (!tree_list(a, top, &entries, d))
        return false;
    EACH (entry, entries) {
        const char *path = path_join(a, top, entry->path), *digest = "";
        if (path_within(entry->path, PREFIX_META))
            continue;
        if (S_ISREG(entry->mode) && !sha256_file(a, path, &digest, d))
            return false;
        const char *target = S_ISLNK(entry->mode) ? fs_link_target(a, path) : "";
        if (!target)
            return diag_errno(d, "cannot read %s", path);
        PUSH(a, *paths, entry->path);
        map_put(a, out, entry->path,
                str_fmt(a, "%o %s%s", entry->mode & (S_IFMT | S_IXUSR), digest, target));
    }
    return true;
}

static bool compare(struct arena *a, const char *prefix, const char *copy, strs *differences,
                    struct diag *d)
{
    strs installed = {0}, built = {0};
    struct map old = {0}, new = {0};
    if (!describe_files(a, prefix, &installed, &old, d) ||
        !describe_files(a, copy, &built, &new, d))
        return false;
    /* An import may have left more bytecode, which `verify` judges. */
    EACH (path, installed)
        if (!str_eq(map_get(&old, *path), map_get(&new, *path)) &&
            (map_get(&new, *path) || !strstr(*path, "__pycache__")))
            PUSH(a, *differences,
                 str_fmt(a, "%s %s", *path,
                         map_get(&new, *path) ? "differs from a new build's"
                                              : "is not in a new build"));
    EACH (path, built)
        if (!map_get(&old, *path))
            PUSH(a, *differences, str_fmt(a, "%s is only in a new build", *path));
    return true;
}

bool scratch_build_compare(struct installer *in, const struct node *install, strs *differences,
                           const char **copy, struct diag *d)
{
    struct arena *a = in->arena;
    const char *prefix = install->install.prefix;
    if (node_origin(install) != FROM_SOURCE)
        return diag_fail(d, "it was %s, so no build from source is to be compared with it",
                         node_origin(install) == FROM_RELINKING ? "relinked"
                                                                : "built from a working tree");
    if (!sandbox_probe(a).own_mounts)
        return diag_fail(
            d, "a build beside the install needs a mount namespace, and this host allows none");
    const char *scratch = aside_path(a, root_stage_path(a, in->store->root, prefix), ASIDE_REBUILT);
    *copy = path_join(a, scratch, "prefix");
    if (!store_prepare(in->store, d) || !tree_discard(scratch, d) || !fs_make_dirs(*copy, d))
        return false;
    struct store_settings settings = in->host->config->store;
    struct job job = {.kind = JOB_COMPARE,
                      .installer = in,
                      .node = as_it_was_planned(in, install, scratch, d),
                      .options = install_plan_options(in, false),
                      .copy = *copy};
    /* An object from the compile cache would prove nothing. */
    settings.compile_cache_dir = path_join(a, scratch, "compile-cache");
    job.options.settings = &settings;
    bool ok = job.node && run_job(in, job, d) && compare(a, prefix, *copy, differences, d);
    if (!differences->n)
        tree_remove(scratch, &(struct diag){.arena = a});
    return ok;
}
