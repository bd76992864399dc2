#include "manage/mark.h"

#include "manage/deploy.h"
#include "modules/publish_change.h"
#include "store/record.h"

static bool are_still_there(struct store *store, nodes installs, struct diag *d)
{
    EACH (node, installs)
        if (!record_read(store->arena, (*node)->install.prefix, &(struct record){0}, d))
            return false;
    return true;
}

static void set_roots(struct profiles *p, strs roots)
{
    if (roots.n != roots_count(profiles_requests(p)->roots))
        profile_advance(p, profiles_requests(p), roots, (replacements){0}, DEPARTURE_FORGOTTEN);
}

static bool add(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const nodes *installs = context;
    strs hashes = hashes_of(p->arena, *installs);
    deploy_release(store, p, hashes);
    set_roots(p,
              hashes_with(p->arena, roots_all(store->arena, profiles_requests(p)->roots), hashes));
    return are_still_there(store, *installs, d);
}

bool mark_asked(struct publisher *pub, nodes installs, struct diag *d)
{
    return publish_change(pub, (struct profiles_edit){add, &installs}, d);
}

static bool withdraw(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const nodes *installs = context;
    struct profile *requests = profiles_requests(p);
    strs hashes = hashes_of(p->arena, *installs);
    set_roots(p, hashes_without(p->arena, roots_all(store->arena, requests->roots), hashes));
    profile_forget(p->arena, requests, hashes);
    p->is_unsettled = true;
    EACH (node, *installs) {
        profile_list others = profiles_wanting(p->arena, p, (*node)->hash);
        EACH (other, others)
            diag_warn(d, "%s still wants %s", owner_text(p->arena, &(*other)->owner),
                      node_id(p->arena, *node));
    }
    return are_still_there(store, *installs, d);
}

bool mark_dependency(struct publisher *pub, nodes installs, struct diag *d)
{
    return publish_change(pub, (struct profiles_edit){withdraw, &installs}, d);
}
