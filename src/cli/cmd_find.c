/* The commands that look up installs: find, location and log. */
#include "cli/listing.h"
#include "cli/output.h"
#include "cli/session.h"
#include "install/victims.h"
#include "store/logs.h"
#include "store/paths.h"
#include "util/fs.h"

enum { LARGEST_LOG = 1 << 30 };

static bool of_stack(struct session *s, nodes *out)
{
    const struct want *want;
    nodes roots = {0};
    strs hashes = {0};
    if (!session_stack_roots(s, &want, &roots))
        return false;
    strs_extend(s->arena, &hashes, want->installs);
    nodes named = graph_from_roots(s->arena, roots).all;
    EACH (node, named)
        PUSH(s->arena, hashes, (*node)->hash);
    *out = installs_below(&s->store, hashes);
    store_sort(*out);
    return true;
}

static bool find(struct session *s)
{
    struct spec query;
    nodes found = {0};
    if (!session_spec(s, &query) || (given(s, OPT_FILE) && !of_stack(s, &found)))
        return false;
    bool some = query.terms.n || given(s, OPT_FILE), quick = !some && !given(s, OPT_JSON);
    struct store outlines = store_outlines(&s->store), *store = quick ? &outlines : &s->store;
    if (!given(s, OPT_FILE))
        found = quick ? store_usable(store, NULL, false) : session_all_matches(s, &query);
    if (given(s, OPT_JSON))
        return print_json(s->arena, installs_to_json(store, found, s->diag));
    print_installs(store, found, s->diag);
    store_close(&outlines);
    if (!found.n && is_terminal(stderr))
        fprintf(stderr, "no install in %s%s\n", s->root, some ? " fits" : "");
    return true;
}

const struct command CMD_FIND = {
    .name = "find",
    .arguments = "[SPEC...]",
    .summary = "List what is installed",
    .details =
        "It shows when each was installed, its size and who wants it. With specs, it lists the installs that fit one of them, and with -f a stack's. Externals are not listed.",
    .examples = "find\nfind ucx+verbs ^numactl\nfind %gcc@12 ^mpi\nfind -f stack.yaml",
    .options = OPT(JSON) | OPT(FILE),
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = find,
};

static json_t *one_fact(const struct node *node, const char *key, const char *value)
{
    json_t *object = json_object();
    json_put(object, "name", node->name);
    json_put(object, "hash", node->hash);
    json_put(object, key, value);
    return object;
}

static bool location(struct session *s)
{
    const struct node *node;
    if (!session_one_install(s, &node))
        return false;
    if (given(s, OPT_JSON))
        return print_json(s->arena, one_fact(node, "prefix", node->here->prefix));
    puts(node->here->prefix);
    return true;
}

const struct command CMD_LOCATION = {
    .name = "location",
    .arguments = "SPEC",
    .summary = "Print the prefix of an install",
    .details = "The spec has to fit exactly one.",
    .examples = "location ucx",
    .options = OPT(JSON),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = location,
};

static bool log_of(struct session *s)
{
    struct arena *a = s->arena;
    struct spec query;
    struct buf text = {.arena = a};
    if (!session_spec(s, &query))
        return false;
    nodes matches = session_matches(s, &query, false);
    const char *unfinished =
        query.terms.n ? logs_latest(a, s->root, &s->repos, &query.terms.at[0]) : NULL;
    struct node build = {.here = NEW(a, struct placement)};
    const char *path = unfinished;
    if (unfinished && !matches.n) {
        const char *hash = strrchr(unfinished, '-') + 1;
        build.name = query.terms.at[0].name;
        build.hash = str_ndup(a, hash, strcspn(hash, "."));
        diag_warn(s->diag,
                  "no install fits, so this was the log of a build that has not succeeded: %s",
                  unfinished);
    } else if (session_need_one(s, &query, matches) && matches.n) {
        build = *matches.at[0];
        path = meta_path(a, build.here->prefix, META_BUILD_LOG);
        if (unfinished)
            diag_warn(s->diag, "a build that has not succeeded has a log too: %s", unfinished);
    } else {
        return false;
    }
    if (!fs_read(path, LARGEST_LOG, &text, s->diag))
        return false;
    if (given(s, OPT_JSON))
        return print_json(a, one_fact(&build, "log", buf_text(&text)));
    fwrite(buf_text(&text), 1, text.n, stdout);
    return true;
}

const struct command CMD_LOG = {
    .name = "log",
    .arguments = "SPEC",
    .summary = "Print the log of a build",
    .details =
        "If no install fits, it prints the latest log of a build that failed or still runs, going by name, version and hash.",
    .examples = "log ucx",
    .options = OPT(JSON),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = log_of,
};
