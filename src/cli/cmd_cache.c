/* The commands that fill a binary cache: cache keygen and cache push. */
#include "cache/push.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "util/crypto.h"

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
