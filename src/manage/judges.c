#include "manage/judges.h"

#include "host/changes.h"

findings judge_findings(struct arena *a, const struct judge *judge, const struct node *node)
{
    return (judge->scope ? advisories_of : advisories_from_elsewhere)(a, node);
}

const struct acceptance *judges_acceptance(judges all, nodes installs, const char *id)
{
    const struct acceptance *first = NULL;
    EACH (judge, all) {
        bool has_one = false;
        EACH (install, installs)
            has_one = has_one || (judge->scope && scope_has(judge->scope, (*install)->hash));
        if (!has_one)
            continue;
        const struct acceptance *its = acceptances_find(judge->world.config->accept, id);
        if (!its)
            return NULL;
        first = !first || strcmp(its->until, first->until) < 0 ? its : first;
    }
    return first;
}

nodes judge_needs(struct arena *a, const struct judge *judge, const struct node *install)
{
    nodes below = node_closure(a, install, DEP_RUNTIME, DEP_RUNTIME), needs = {0};
    struct map seen = {0};
    for (size_t i = 0; i <= below.n; i++)
        EACH (edge, (i ? below.at[i - 1] : install)->deps) {
            const struct node *need = host_edge_today(judge->world.host, edge);
            if ((edge->types & DEP_RUNTIME) && map_add(a, &seen, need->hash))
                PUSH(a, needs, need);
        }
    return needs;
}
