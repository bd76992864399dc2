#include "modules/publisher.h"

#include "store/permissions.h"
#include "store/profiles.h"

static struct lock store_lock(struct publisher *pub, enum lock_mode mode)
{
    return (struct lock){.root = pub->store->root,
                         .name = "store",
                         .mode = mode,
                         .waiting = observer_waiting,
                         .context = &pub->observer};
}

bool publisher_prepare(struct publisher *pub, struct diag *d)
{
    return store_prepare(pub->store, d) &&
           (store_establish_profiles(pub->store, store_lock(pub, LOCK_EXCLUSIVE), d) ||
            permissions_explain(pub->store->root, d));
}

bool publisher_enter(struct publisher *pub, enum lock_mode mode, struct lock *lock, struct diag *d)
{
    *lock = store_lock(pub, mode);
    bool ok = pub->is_in_store ? store_prepare(pub->store, d)
                               : publisher_prepare(pub, d) &&
                                     (lock_take(lock, d) || permissions_explain(lock->root, d));
    store_forget(pub->store);
    return ok;
}

bool publisher_stay(struct publisher *pub, enum lock_mode mode, struct lock *lock, struct diag *d)
{
    pub->is_in_store = publisher_enter(pub, mode, lock, d);
    return pub->is_in_store;
}

void publisher_leave(struct publisher *pub, struct lock *lock)
{
    pub->is_in_store = false;
    lock_release(lock);
}
