#include "host/advisories.h"

#include "graph/advisories.h"
#include "graph/apply.h"
#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/match.h"
#include "host/place.h"
#include "util/crypto.h"

/* Those that its placement's recipe gives it. A working tree is built as it is. */
static applied_patches patches_written(struct arena *a, const struct node *node)
{
    const struct recipe *recipe = node->today.recipe;
    struct diag ignored = {.arena = a};
    struct applier ap = applier_for(a, node, &ignored);
    patches all = recipe && !node->working_tree ? apply_patches(&ap) : (patches){0};
    applied_patches list = {0};
    EACH (patch, all) {
        const char *digest = NULL;
        sha256_file(a, recipe_file_path(a, recipe, patch->file, patch->loc), &digest, &ignored);
        PUSH(a, list, {patch, digest});
    }
    return list;
}

/* An install keeps its recipe. Of any other node, only the digest can tell what went into it. */
applied_patches patches_of(struct arena *a, const struct node *node)
{
    const char *digest;
    if (node->external || !node->today.recipe)
        return (applied_patches){0};
    if (identity_recipe_digest(a, node, &digest, &(struct diag){.arena = a}) &&
        str_eq(digest, node->recipe_digest))
        return patches_written(a, node);
    const struct recipe *kept =
        node->install.state == NODE_INSTALLED ? place_kept_recipe(a, node) : NULL;
    return patches_written(a, drift_with_recipe(a, node, kept, node->today.site_args));
}

/* A patch may have been edited since, or only later have been said to fix anything. */
static bool had_patch(applied_patches had, const struct applied *wanted, const char *id)
{
    EACH (each, had)
        if ((each->digest && str_eq(each->digest, wanted->digest)) ||
            (str_eq(each->patch->file, wanted->patch->file) && strs_has(each->patch->fixes, id)))
            return true;
    return false;
}

/* A fix may take several patches, and then it takes them all. */
static struct finding judge(const struct advisory *advisory, applied_patches today,
                            applied_patches had)
{
    struct finding found = {.advisory = advisory};
    EACH (each, today) {
        if (!strs_has(each->patch->fixes, advisory->id))
            continue;
        found = (struct finding){advisory, had_patch(had, each, advisory->id), each->patch->file};
        if (!found.fixed)
            break;
    }
    EACH (each, had)
        if (!found.patch && strs_has(each->patch->fixes, advisory->id))
            found = (struct finding){advisory, true, each->patch->file};
    return found;
}

findings advisories_of(struct arena *a, const struct node *node)
{
    const struct recipe *recipe = node->today.recipe;
    findings found = {0};
    strs ids = {0};
    if (recipe)
        EACH (advisory, recipe->advisories)
            if (advisory_holds(a, advisory, node) && !strs_has(ids, advisory->id)) {
                PUSH(a, ids, advisory->id);
                PUSH(a, found, {.advisory = advisory});
            }
    if (!found.n || node->external)
        return found;
    applied_patches today = patches_written(a, node), had = patches_of(a, node);
    EACH (each, found)
        *each = judge(each->advisory, today, had);
    return found;
}

findings advisories_from_elsewhere(struct arena *a, const struct node *node)
{
    findings found = node->today.recipe_is_gone ? (findings){0} : advisories_of(a, node);
    applied_patches had = found.n ? patches_of(a, node) : (applied_patches){0};
    EACH (each, found) {
        struct finding own = judge(each->advisory, (applied_patches){0}, had);
        *each = own.fixed ? own : *each;
    }
    return found;
}

findings advisories_affecting(struct arena *a, const struct node *node)
{
    findings all = advisories_of(a, node), open = {0};
    EACH (each, all)
        if (!each->fixed)
            PUSH(a, open, *each);
    return open;
}

strs advisories_settled(struct arena *a, const struct node *old, const struct node *successor)
{
    findings before = advisories_affecting(a, old), after = advisories_affecting(a, successor);
    strs left = {0}, settled = {0};
    EACH (each, after)
        PUSH(a, left, each->advisory->id);
    EACH (each, before)
        if (!strs_has(left, each->advisory->id))
            PUSH(a, settled, each->advisory->id);
    return settled;
}
