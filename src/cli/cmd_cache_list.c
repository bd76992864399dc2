#include "cache/index_file.h"
#include "cache/list.h"
#include "cli/output.h"
#include "cli/session.h"

#include <ctype.h>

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

static bool run(struct session *s)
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
    .run = run,
};
