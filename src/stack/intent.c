#include "stack/intent.h"

static struct map needed_by(struct arena *a, nodes roots)
{
    struct map needed = {0};
    EACH (root, roots) {
        nodes all = node_and_closure(a, *root, DEP_RUNTIME);
        EACH (node, all)
            map_add(a, &needed, (*node)->hash);
    }
    return needed;
}

replacements stack_ahead(struct store *store, const struct profile *stack)
{
    replacements ahead = {0};
    if (stack)
        EACH (each, stack->owner.ahead)
            if (store_get(store, each->successor))
                PUSH(store->arena, ahead, *each);
    return ahead;
}

struct intent intent_of(struct store *store, const struct profile *stack, nodes locked)
{
    struct arena *a = store->arena;
    struct intent intent = {.roots = hashes_of(a, locked)};
    replacements ahead = stack_ahead(store, stack);
    nodes staying = {0};
    if (!ahead.n)
        return intent;
    struct map named = needed_by(a, locked);
    EACH (each, ahead)
        if (map_get(&named, each->replaced))
            PUSH(a, intent.ahead, *each);
    intent.roots = roots_after(a, intent.roots, intent.ahead);
    EACH (root, locked)
        if (hashes_have(intent.roots, (*root)->hash))
            PUSH(a, staying, *root);
    struct map needed = needed_by(a, staying);
    EACH (each, intent.ahead)
        if (map_get(&needed, each->replaced)) {
            PUSH(a, intent.revived, *each);
            intent.roots = hashes_with(a, intent.roots, STRS(a, each->successor));
        }
    return intent;
}

bool stack_need_successors(struct store *store, const struct profile *stack, nodes locked,
                           struct diag *d)
{
    EACH (root, locked) {
        const char *hash = stack ? replacements_find(stack->owner.ahead, (*root)->hash) : NULL;
        if (!hash || !roots_have(stack->roots, hash) || store_get(store, hash))
            continue;
        diag_fail(d,
                  "/%.*s, which `upgrade` put in the place of %s, is gone, or lacks what it needs",
                  SHORT_HASH, hash, node_id(d->arena, *root));
        return diag_hint(
            d,
            "`hpcpkg lock --update NAMES`, with what you upgraded, has it built again, and `hpcpkg rollback` goes back");
    }
    return true;
}

void warn_of_stale_lockfile(struct intent intent, struct diag *d)
{
    struct arena *a = d->arena;
    strs names = {0};
    EACH (each, intent.ahead)
        strs_add_once(a, &names, each->name);
    if (names.n)
        diag_warn(
            d,
            "the stack keeps what `upgrade` gave it for %s, though its file or lock names "
            "older builds; `hpcpkg lock --update NAMES`, with what you upgraded, catches up, and `hpcpkg rollback` goes back",
            strs_phrase(a, names, "and", 4));
    EACH (each, intent.revived)
        diag_warn(d, "the stack's new builds use %s, which `upgrade` had replaced",
                  replacement_id(a, each, false));
}
