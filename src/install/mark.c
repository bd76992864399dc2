#include "install/mark.h"

#include "install/publish.h"
#include "store/record.h"
#include "store/wanting.h"

static bool are_still_there(struct store *store, nodes installs, struct diag *d)
{
    EACH (node, installs)
        if (!record_read(store->arena, (*node)->here->prefix, &(struct record){0}, d))
            return false;
    return true;
}

bool mark_asked(struct installer *in, nodes installs, struct diag *d)
{
    struct lock lock;
    bool ok = install_enter_store(in, LOCK_SHARED, &lock, d) &&
              are_still_there(in->store, installs, d) &&
              wanting_record(in->store, DIRECT_REQUEST, installs, WANT_ALSO, d);
    EACH (node, installs)
        ok = ok && publish_install(in, *node, true, d);
    ok = ok && publish_rest(in, d);
    lock_release(&lock);
    return ok;
}

static bool is_asked_for_by_another(struct wants *wants, const struct want *want, const char *hash)
{
    const want_list *lists[] = {map_get(&wants->wanting, hash), map_get(&wants->dropped_by, hash)};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t k = 0; lists[i] && k < lists[i]->n; k++)
            if (lists[i]->at[k] != want && lists[i]->at[k]->by.kind != WANTER_VIEW)
                return true;
    return false;
}

/* The records come first, since one that no stack explains would pass for a direct request. */
bool mark_withdraw(struct installer *in, struct wants *wants, struct want *want, strs hashes,
                   struct diag *d)
{
    struct arena *a = in->arena;
    struct map set = {0};
    nodes released = {0};
    EACH (hash, hashes) {
        const struct node *node = map_add(a, &set, *hash) ? store_present(in->store, *hash) : NULL;
        if (node && !is_asked_for_by_another(wants, want, *hash))
            PUSH(a, released, node);
    }
    EACH (node, released)
        if (!(*node)->here->upstream && !record_set_requested(a, (*node)->here->prefix, false, d))
            return false;
    want_forget(want, &set);
    bool ok = wants_write(wants, d);
    EACH (node, released)
        ok = ok && publish_install(in, *node, false, d);
    return ok && (!released.n || publish_rest(in, d));
}

bool mark_dependency(struct installer *in, nodes installs, struct diag *d)
{
    struct arena *a = in->arena;
    struct lock lock;
    struct wants wants;
    strs hashes = {0};
    EACH (node, installs)
        PUSH(a, hashes, (*node)->hash);
    bool ok = install_enter_store(in, LOCK_EXCLUSIVE, &lock, d) &&
              are_still_there(in->store, installs, d) &&
              wants_read(a, in->store->root, &wants, d) &&
              mark_withdraw(in, &wants, wants_get(&wants, DIRECT_REQUEST), hashes, d);
    lock_release(&lock);
    for (size_t i = 0; ok && i < installs.n; i++) {
        want_list wanters = wants_of(&wants, installs.at[i]->hash, false);
        EACH (want, wanters)
            if ((*want)->by.kind != WANTER_REQUEST)
                diag_warn(d, "%s still wants %s", wanter_text(a, (*want)->by),
                          node_id(a, installs.at[i]));
    }
    return ok;
}
