#include "install/restore.h"

#include "cache/relocate.h"
#include "fetch/unpack.h"
#include "host/place.h"
#include "store/manifest.h"
#include "store/record.h"

bool restore_fetch(const struct sources *sources, const struct binary **binary, const char **path,
                   struct diag *d)
{
    struct sources direct = *sources;
    strs failures = {0};
    direct.mirrors = (strs){0};
    for (const struct binary *each = *binary; each; each = each->next) {
        if (sources_fetch(&direct, &each->archive, path, d)) {
            strs_extend(d->arena, &d->warnings, failures);
            *binary = each;
            return true;
        }
        strs_extend(d->arena, &failures, d->notes.n ? d->notes : STRS(d->arena, d->message));
    }
    diag_fail(d, "cannot get the archive that the cache's signed index lists");
    d->notes = failures;
    return diag_hint(d, "push it again, or build from source with --no-cache");
}

bool restore_files(const struct installer *in, const struct node *node, const struct binary *binary,
                   const char *archive, const struct node **out, struct diag *d)
{
    struct arena *a = in->arena;
    nodes deps = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
    if (!unpack_archive(a, archive, node->here->prefix, d) ||
        !relocate(node->here->prefix, binary->opt, in->store->opt, d) ||
        !manifest_restore_modes(a, node->here->prefix, d))
        return false;
    *out = node_copy(a, node);
    (*out)->here->archive = NULL;
    (*out)->here->recipe = place_kept_recipe(a, node);
    EACH (dep, deps)
        if (!(*dep)->here->recipe && (*dep)->here->state != NODE_EXTERNAL)
            (*dep)->here->recipe = place_kept_recipe(a, *dep);
    return (*out)->here->recipe ||
           diag_fail(d, "the archive holds no recipe that this hpcpkg can read");
}
