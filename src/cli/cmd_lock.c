/* The commands that pin and compare graphs: lock, diff and sbom. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "host/place.h"
#include "recipe/aliases.h"
#include "report/sbom.h"
#include "stack/lockfile.h"
#include "stack/stack.h"
#include "util/fs.h"

static json_t *side_to_json(const struct node *node)
{
    return node ? json_pack("{s:s, s:s}", "version", node->version.text, "hash", node->hash)
                : json_null();
}

static bool needs_build(const struct difference *d)
{
    return d->after && d->after->install.state != NODE_EXTERNAL;
}

static bool print_differences(struct session *s, differences list)
{
    static const char *const kinds[] = {"added", "removed", "changed", "rebuilt"};
    struct arena *a = s->arena;
    json_t *all = json_array();
    size_t builds = 0;
    EACH (d, list) {
        builds += needs_build(d);
        if (!given(s, OPT_JSON))
            puts(difference_text(a, d));
        json_array_append_new(all,
                              json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:b}", "name",
                                        (d->after ? d->after : d->before)->name, "kind",
                                        kinds[d->kind], "before", side_to_json(d->before), "after",
                                        side_to_json(d->after), "changes", json_texts(d->changes),
                                        "causes", json_texts(d->causes), "build", needs_build(d)));
    }
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:o}", "differences", all));
    json_decref(all);
    if (list.n)
        printf("%zu package%s to build\n", builds, plural(builds));
    return true;
}

static bool lock(struct session *s)
{
    struct arena *a = s->arena;
    struct world world;
    struct relocking done;
    strs updates = str_split(a, str_or(s->call.options[OPT_UPDATE], ""), ", ");
    if (!given(s, OPT_FILE))
        return diag_input(s->diag, "`lock` takes a stack file: -f FILE");
    if (!session_open_recipes(s, &world) ||
        !stack_write_lockfile(a, world, &s->stack, updates, &done, s->diag))
        return false;
    print_differences(s, done.differences);
    fflush(stdout);
    print_status(a, "Locked", "%zu spec%s and %zu package%s in %s%s", done.specs,
                 plural(done.specs), done.packages, plural(done.packages), s->stack.lockfile,
                 done.unchanged ? ", which is unchanged" : "");
    return true;
}

const struct command CMD_LOCK = {
    .name = "lock",
    .arguments = "",
    .summary = "Pin a stack in a lock file",
    .details =
        "X.yaml gives X.lock beside it. What still fits of an earlier lock is kept, and the changes are printed as `diff` does.",
    .examples =
        "lock -f stack.yaml\nlock -f stack.yaml --update ucx\nlock -f stack.yaml --update all",
    .options = OPT(JSON) | OPT(FILE) | OPT(UPDATE),
    .needs = NEEDS_STORE,
    .run = lock,
};

static bool read_side(struct session *s, const char *word, struct graph *out)
{
    struct locked_stack stack;
    struct spec request;
    struct world world = session_world(s);
    world.fresh = true;
    if (str_ends(word, ".yaml") || str_ends(word, ".yml"))
        return diag_input(s->diag, "%s is a stack file; `diff` takes its lock", word);
    if (!str_ends(word, ".lock") && (!fs_exists(word) || fs_is_dir(word) || spec_is_name(word))) {
        if (!spec_parse(s->arena, word, &request, s->diag))
            return false;
        request = aliases_apply(s->arena, &s->repos, &request, NULL);
        return resolve(s->arena, &world, &request, out, s->diag);
    }
    if (!lockfile_read(s->arena, word, &stack, s->diag))
        return false;
    *out = stack.graph;
    return true;
}

static bool diff(struct session *s)
{
    struct graph before, after;
    if (!read_side(s, s->call.words.at[0], &before) || !read_side(s, s->call.words.at[1], &after))
        return false;
    differences list = graph_diff(s->arena, &before, &after);
    if (!list.n)
        print_status(s->arena, "Compared", "them: they are the same");
    return print_differences(s, list);
}

const struct command CMD_DIFF = {
    .name = "diff",
    .arguments = "A B",
    .summary = "Show how two locks or specs differ, and what must be rebuilt",
    .details =
        "Each is a lock file, or a spec in one word, which is resolved as if nothing were installed. `/HASH` names an install.",
    .examples = "diff ucx@1.18 'ucx@1.19 +thread_multiple'\ndiff old.lock stack.lock",
    .options = OPT(JSON),
    .least = 2,
    .most = 2,
    .before_specs = 2,
    .needs = NEEDS_STORE,
    .run = diff,
};

static bool graph_of_named_stack(struct session *s, struct graph *out)
{
    nodes roots = {0};
    struct remake placing = place_all(s->arena, &s->host, s->diag);
    if (!lookup_every(s, &roots))
        return false;
    *out = graph_from_roots(s->arena, remake_nodes(&placing, roots));
    return !placing.failed;
}

static bool sbom(struct session *s)
{
    struct graph graph;
    return (s->named ? graph_of_named_stack(s, &graph) : session_resolve(s, &graph)) &&
           print_json(s->arena,
                      sbom_document(s->arena, &s->host, &graph, "hpcpkg-" HPCPKG_VERSION));
}

const struct command CMD_SBOM = {
    .name = "sbom",
    .arguments = "SPEC...",
    .summary = "Print a bill of materials in SPDX 2.3 JSON",
    .details =
        "It describes what `install` would give: the installs that fit, or else what would be built.",
    .examples = "sbom ucx\nsbom -f stack.yaml --locked",
    .options = OPT(JSON) | OPT(FRESH) | STACK_OPTIONS | OPT(STACK),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = sbom,
};
