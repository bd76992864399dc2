#include "graph/exposure.h"

#include "graph/match.h"

static bool fixes(patches list, const struct node *node, const char *id)
{
    EACH (patch, list)
        if (strs_has(patch->fixes, id) && node_holds(node, patch->when))
            return true;
    return false;
}

exposure exposure_of(struct arena *a, const struct node *node, const struct recipe *recipe,
                     const struct archive *archive)
{
    exposure open = {0};
    strs ids = {0};
    EACH (advisory, recipe->advisories)
        if (!strs_has(ids, advisory->id) && node_holds(node, advisory->when) &&
            !fixes(recipe->patches, node, advisory->id) &&
            !(archive && fixes(archive->patches, node, advisory->id))) {
            PUSH(a, ids, advisory->id);
            PUSH(a, open, advisory);
        }
    return open;
}
