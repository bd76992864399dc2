#include "install/restore.h"

#include "cache/relocate.h"
#include "fetch/unpack.h"
#include "store/manifest.h"
#include "store/record.h"

bool restore_fetch(const struct sources *sources, const struct binary *binary, const char **path,
                   struct diag *d)
{
    struct sources direct = *sources;
    direct.mirrors = (strs){0};
    if (sources_fetch(&direct, &binary->archive, path, d))
        return true;
    d->message = str_fmt(
        d->arena, "cannot get the archive that the cache's signed index lists, with the sha256 %s",
        binary->archive.sha256);
    d->hints = (strs){0};
    return diag_hint(d, "push it again, or build from source with --no-cache");
}

bool restore_files(const struct installer *in, const struct node *node, const char *archive,
                   struct node *out, struct diag *d)
{
    struct arena *a = in->arena;
    nodes deps = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
    if (!unpack_archive(a, archive, node->prefix, d) ||
        !relocate(node->prefix, caches_binary(in->caches, node->hash)->opt, in->store->opt, d) ||
        !manifest_protect(a, node->prefix, d))
        return false;
    *out = *node;
    out->archive = NULL;
    out->recipe = record_recipe(a, node);
    EACH (dep, deps)
        if (!(*dep)->recipe && (*dep)->state != NODE_EXTERNAL)
            (*dep)->recipe = record_recipe(a, *dep);
    return out->recipe || diag_fail(d, "the archive holds no recipe that this hpcpkg can read");
}
