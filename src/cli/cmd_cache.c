/* The commands for a binary cache: cache keygen, cache push, cache list and cache prune. */
#include "cache/index_file.h"
#include "cache/list.h"
#include "cache/prune.h"
#include "cache/push.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "stack/lockfile.h"
#include "util/crypto.h"

#include <ctype.h>

static bool keygen(struct session *s)
{
    const char *path = s->call.words.at[0];
    if (!ed25519_generate(path, s->diag))
        return false;
    print_status(s->arena, "Wrote", "%s, which signs, and %s.pub, which goes under `caches`", path,
                 path);
    return true;
}

const struct command CMD_CACHE_KEYGEN = {
    .name = "cache keygen",
    .arguments = "KEY",
    .summary = "Make a pair of keys for signing a binary cache",
    .details = "It writes the private key KEY and the public key KEY.pub, and overwrites neither.",
    .examples = "cache keygen ci",
    .least = 1,
    .most = 1,
    .before_specs = 1,
    .run = keygen,
};

struct outcome {
    struct arena *arena;
    strs pushed, present;
};

static void note_listed(void *context, const struct node *node, double bytes)
{
    struct outcome *o = context;
    strs *list = bytes > 0 ? &o->pushed : &o->present;
    PUSH(o->arena, *list, node->hash);
    if (bytes > 0)
        print_status(o->arena, "Pushed", "%s (%s)", node_id(o->arena, node),
                     bytes_text(o->arena, bytes));
}

static bool push(struct session *s)
{
    struct arena *a = s->arena;
    struct storage storage;
    struct outcome o = {.arena = a};
    struct push_request request = {.host = &s->host,
                                   .store = &s->store,
                                   .storage = &storage,
                                   .secret_path = s->call.options[OPT_KEY],
                                   .listed = note_listed,
                                   .context = &o};
    if (!given(s, OPT_KEY))
        return diag_input(s->diag, "`cache push` needs --key KEY, which `cache keygen KEY` makes");
    if (!storage_open(a, &s->sources, s->call.words.at[0], true, &storage, s->diag) ||
        !lookup_every(s, &request.installs) || !push_installs(a, &request, s->diag))
        return false;
    if (o.present.n)
        print_status(a, "Found", "%zu in the cache already", o.present.n);
    return !given(s, OPT_JSON) ||
           print_json(a, json_pack("{s:o, s:o}", "pushed", json_texts(o.pushed), "present",
                                   json_texts(o.present)));
}

const struct command CMD_CACHE_PUSH = {
    .name = "cache push",
    .arguments = "URL SPEC...",
    .summary = "Put installs in a signed binary cache",
    .details =
        "Every install that fits is pushed, with all that it needs in order to run. URL is a folder, `oci://HOST/NAME` or `s3://BUCKET/FOLDER`. Several jobs may push to it at once.",
    .examples =
        "cache push --key ci ./cache ucx\ncache push --key ci oci://ghcr.io/site/cache -f stack.yaml --locked",
    .options = OPT(JSON) | OPT(KEY) | STACK_OPTIONS | OPT(SELECT) | OPT(STACK),
    .least = 2,
    .before_specs = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = push,
};

static strs configured_keys(struct session *s, const char *url)
{
    struct arena *a = s->arena;
    strs keys = {0};
    EACH (cache, s->config.caches)
        if (str_eq(strs_join(a, str_split(a, cache->url, "/"), "/"),
                   strs_join(a, str_split(a, url, "/"), "/")))
            strs_extend(a, &keys, cache->keys);
    return keys;
}

/* An index that is not verified may hold anything, a terminal's commands included. */
static void print_entry(struct arena *a, const json_t *entry)
{
    char *line = str_fmt(a, "%-36s %-12s %-12s key %s%s",
                         cache_entry_id(a, entry, json_get(a, entry, "hash")),
                         str_or(json_get(a, entry, "os"), "?"),
                         str_or(json_get(a, entry, "target"), "?"), json_get(a, entry, "key"),
                         json_is_true(json_object_get(entry, "verified")) ? "" : " (not verified)");
    for (char *c = line; *c; c++)
        if (!isprint((unsigned char)*c))
            *c = '?';
    puts(line);
}

static bool list(struct session *s)
{
    struct arena *a = s->arena;
    struct storage storage;
    json_t *list;
    if (!storage_open(a, &s->sources, s->call.words.at[0], false, &storage, s->diag))
        return false;
    strs keys =
        given(s, OPT_KEY) ? STRS(a, s->call.options[OPT_KEY]) : configured_keys(s, storage.url);
    bool ok = cache_list(&storage, keys, given(s, OPT_KEY), &list, s->diag);
    storage_rest(&storage);
    if (!ok)
        return false;
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:o}", "nodes", list));
    for (size_t i = 0; i < json_array_size(list); i++)
        print_entry(a, json_array_get(list, i));
    if (!json_array_size(list))
        print_status(a, "Found", "no install in %s", storage.shown);
    else if (!keys.n)
        print_status(a, "Verified",
                     "nothing, since `caches` has no key for it; give one with --key KEY.pub");
    json_decref(list);
    return true;
}

const struct command CMD_CACHE_LIST = {
    .name = "cache list",
    .arguments = "URL",
    .summary = "Show the installs in a binary cache",
    .details =
        "It shows what every key has pushed, for any machine, and checks the signatures of the keys that are configured for URL. With --key it shows only what that key has signed.",
    .examples = "cache list oci://ghcr.io/site/cache\ncache list --key ci.pub --json ./cache",
    .options = OPT(JSON) | OPT(KEY),
    .least = 1,
    .most = 1,
    .before_specs = 1,
    .needs = NEEDS_RECIPES,
    .run = list,
};

static bool read_locks(struct session *s, strs *hashes)
{
    for (size_t i = 1; i < s->call.words.n; i++) {
        const char *path = s->call.words.at[i];
        struct locked_stack stack;
        if (str_ends(path, ".yaml") || str_ends(path, ".yml"))
            return diag_input(s->diag, "%s is a stack file; `cache prune` takes its lock", path);
        if (!lockfile_read(s->arena, path, &stack, s->diag))
            return false;
        EACH (node, stack.graph.all)
            PUSH(s->arena, *hashes, (*node)->hash);
    }
    return true;
}

static bool prune(struct session *s)
{
    struct arena *a = s->arena;
    struct storage storage;
    struct prune_request request = {.storage = &storage,
                                    .secret_path = s->call.options[OPT_KEY],
                                    .dry_run = given(s, OPT_DRY_RUN)};
    struct pruned pruned;
    if (!given(s, OPT_KEY))
        return diag_input(s->diag, "`cache prune` needs --key KEY, the one that pushed");
    if (!storage_open(a, &s->sources, s->call.words.at[0], true, &storage, s->diag) ||
        !read_locks(s, &request.kept) || !prune_cache(a, &request, &pruned, s->diag))
        return false;
    EACH (id, pruned.ids)
        print_status(a, request.dry_run ? "Would remove" : "Removed", "%s", *id);
    print_status(a, request.dry_run ? "Would keep" : "Kept", "%zu install%s, and %s %s",
                 pruned.kept, plural(pruned.kept), request.dry_run ? "free" : "freed",
                 bytes_text(a, pruned.bytes));
    return !given(s, OPT_JSON) ||
           print_json(a, json_pack("{s:o, s:o, s:I}", "removed", json_texts(pruned.hashes), "files",
                                   json_texts(pruned.files), "bytes", (json_int_t)pruned.bytes));
}

const struct command CMD_CACHE_PRUNE = {
    .name = "cache prune",
    .arguments = "URL LOCK...",
    .summary = "Remove from a binary cache what no lock names",
    .details =
        "It changes only the index of this key, and keeps each archive that another key's index lists. It may run beside pushes and restores.",
    .examples =
        "cache prune --key ci --dry-run ./cache stack.lock\ncache prune --key ci s3://bucket/cache stack.lock last-year.lock",
    .options = OPT(JSON) | OPT(KEY) | OPT(DRY_RUN),
    .least = 2,
    .before_specs = 1,
    .needs = NEEDS_RECIPES,
    .run = prune,
};
