#include "store/wanting.h"

#include "store/lock.h"
#include "store/root.h"
#include "store/tenure.h"

#include <fcntl.h>
#include <unistd.h>

/* Whether a direct request has to be filed, because the record alone would not show it, or would
 * not keep it from `gc --replaced`. */
static bool request_needs_file(struct store *store, struct wants *wants, struct wanter by,
                               const char *hash)
{
    const struct node *install = store_present(store, hash);
    bool explained = wants_stack_explains(wants, hash);
    if (by.kind == WANTER_REQUEST)
        return explained || wants->unreadable.n ||
               (install && (install->here->upstream || tenure_successor(store, install)));
    return by.kind == WANTER_STACK && !explained && install && install->here->requested &&
           !install->here->upstream;
}

static void change(struct store *store, struct wants *wants, struct wanter by, nodes roots,
                   enum want_mode mode)
{
    strs hashes = {0}, requests = {0};
    EACH (root, roots)
        if (!(*root)->external)
            PUSH(wants->arena, hashes, (*root)->hash);
    EACH (hash, hashes)
        if (request_needs_file(store, wants, by, *hash))
            PUSH(wants->arena, requests, *hash);
    want_add(wants, wants_get(wants, DIRECT_REQUEST), requests);
    if (by.kind != WANTER_REQUEST)
        (mode == WANT_ONLY ? want_only : want_add)(wants, wants_get(wants, by), hashes);
}

/* What cannot be read stops `gc`, and need not stop an install. */
static struct wants read_what_can_be(struct store *store)
{
    struct wants wants;
    wants_read(store->arena, store->root, &wants, &(struct diag){.arena = store->arena});
    return wants;
}

static struct lock wants_lock(const struct store *store)
{
    return (struct lock){.root = store->root, .name = "wants", .mode = LOCK_EXCLUSIVE};
}

bool wanting_record(struct store *store, struct wanter by, nodes roots, enum want_mode mode,
                    struct diag *d)
{
    struct lock lock = wants_lock(store);
    if (!by.kind)
        return true;
    if (!lock_take(&lock, d))
        return false;
    store_forget(store);
    struct wants wants = read_what_can_be(store);
    change(store, &wants, by, roots, mode);
    bool ok = wants_write(&wants, d);
    lock_release(&lock);
    store_forget(store);
    return ok;
}

bool wanting_hold(struct store *store, const char *hash, struct diag *d)
{
    struct lock lock = wants_lock(store);
    if (!lock_take(&lock, d))
        return false;
    struct wants wants = read_what_can_be(store);
    if (!wants_stack_explains(&wants, hash))
        want_add(&wants, wants_get(&wants, DIRECT_REQUEST), STRS(store->arena, hash));
    bool ok = wants_write(&wants, d);
    lock_release(&lock);
    return ok;
}

bool wanting_is_due(struct store *store, struct wanter by, nodes roots)
{
    if (!by.kind)
        return false;
    struct wants wants = read_what_can_be(store);
    change(store, &wants, by, roots, WANT_ONLY);
    return wants_changed(&wants) && (!root_is_store(store->arena, store->root) ||
                                     faccessat(AT_FDCWD, store->root, W_OK, AT_EACCESS) == 0);
}

bool wanting_pass_on(struct store *store, successions list, struct diag *d)
{
    struct arena *a = store->arena;
    struct lock lock = wants_lock(store);
    struct wants wants;
    if (!lock_take(&lock, d))
        return false;
    bool ok = wants_read(a, store->root, &wants, d);
    for (size_t i = 0; ok && i < list.n; i++) {
        want_list wanters = wants_of(&wants, list.at[i].replaced->hash, false);
        nodes successor = {.at = &list.at[i].successor, .n = 1};
        /* That a rollback has put the successor away is no reason to file a request for it. */
        bool put_away = tenure_of(store, *successor.at) == TENURE_ROLLED_BACK &&
                        !wants_stack_explains(&wants, (*successor.at)->hash);
        if (list.at[i].replaced->here->requested && !put_away &&
            !wants_stack_explains(&wants, list.at[i].replaced->hash))
            change(store, &wants, DIRECT_REQUEST, successor, WANT_ALSO);
        EACH (want, wanters) {
            if ((*want)->by.kind == WANTER_STACK)
                change(store, &wants, (*want)->by, successor, WANT_ALSO);
            else if ((*want)->by.kind == WANTER_REQUEST)
                want_add(&wants, *want, STRS(a, list.at[i].successor->hash));
        }
    }
    ok = ok && wants_write(&wants, d);
    lock_release(&lock);
    return ok;
}

bool wanting_pass_back(struct store *store, const struct upgrade *undone, struct diag *d)
{
    struct lock lock = wants_lock(store);
    if (!lock_take(&lock, d))
        return false;
    struct wants wants = read_what_can_be(store);
    EACH (each, undone->replacements)
        EACH (want, wants.all)
            if (strs_has((*want)->dropped, each->replaced) &&
                strs_has((*want)->installs, each->successor))
                want_add(&wants, *want, STRS(store->arena, each->replaced));
    bool ok = wants_write(&wants, d);
    lock_release(&lock);
    return ok;
}
