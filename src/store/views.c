#include "store/views.h"

#include "store/lifecycle.h"

/* What the view links to stays pending until its links have moved. */
static void move_view(struct profiles *p, struct profile *view, strs roots)
{
    strs linked = hashes_with(p->arena, view->pending, roots_all(p->arena, view->roots));
    profile_advance(p, view, roots, (replacements){0}, DEPARTURE_FORGOTTEN);
    view->pending = linked;
}

static strs roots_of_free_view(struct store *store, const struct profiles *p,
                               const struct profile *view, replacements all)
{
    struct arena *a = p->arena;
    profile_list others = {0};
    replacements moves = {0};
    if (hashes_equal(roots_all(a, view->roots), roots_after(a, roots_all(a, view->roots), all)))
        return roots_all(a, view->roots);
    EACH (each, p->all)
        if ((*each)->owner.kind != OWNER_VIEW)
            PUSH(a, others, *each);
    struct lifecycles lifecycles = lifecycles_of(store, others);
    EACH (each, all)
        if (roots_have(view->roots, each->replaced) &&
            lifecycles_get(&lifecycles, each->replaced) != LIFECYCLE_IN_FORCE &&
            !replacements_find(moves, each->replaced))
            PUSH(a, moves, *each);
    return roots_after(a, roots_all(a, view->roots), moves);
}

void views_follow_installs(struct store *store, struct profiles *p)
{
    struct arena *a = p->arena;
    replacements all = {0};
    EACH (made, p->fresh)
        PUSH_ALL(a, all, (*made)->replacements);
    EACH (each, p->all) {
        struct profile *view = *each;
        unsigned id = view->owner.follows;
        const struct profile *stack = id && id <= p->all.n ? p->all.at[id - 1] : NULL;
        if (view->owner.kind != OWNER_VIEW || !profile_is_live(view) ||
            view->serial == p->command_run.serial)
            continue;
        strs roots = !stack || !profile_is_live(stack) ? roots_of_free_view(store, p, view, all)
                     : stack->serial == p->command_run.serial ? roots_all(a, stack->roots)
                                                              : roots_all(a, view->roots);
        if (roots.n && !hashes_equal(roots, roots_all(a, view->roots)) &&
            !owner_has_lapsed(a, &view->owner))
            move_view(p, view, roots);
    }
}
