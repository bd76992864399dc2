/* The commands that gather sources: fetch, mirror create and mirror add. */
#include "cli/output.h"
#include "cli/session.h"
#include "fetch/mirror.h"
#include "graph/match.h"
#include "graph/toolchain.h"
#include "recipe/copy.h"
#include "request/bare_host.h"
#include "util/fs.h"

/* Builds of one version against other dependencies have the same sources. */
static nodes with_new_sources(struct arena *a, nodes all)
{
    struct map seen = {0};
    nodes list = {0};
    EACH (node, all) {
        bool is_new = false;
        EACH (source, (*node)->sources)
            is_new |= map_add(
                a, &seen,
                str_fmt(a, "%s %s", node_label(a, *node), str_or(mirror_file_name(a, source), "")));
        if (is_new)
            PUSH(a, list, *node);
    }
    return list;
}

struct lenient_observer {
    struct observer next;
    struct diag *diag;
};

static void warn_of_failure(void *context, const struct event *event)
{
    const struct lenient_observer *l = context;
    bool failed = event->kind == EVENT_FAILED;
    if (failed)
        diag_warn(l->diag,
                  "the mirror lacks %s, which a host without our externals would build: %s",
                  node_label(l->diag->arena, event->node), diag_line(event->diag));
    observer_tell(l->next,
                  failed ? (struct event){.kind = EVENT_ABANDONED, .node = event->node} : *event);
}

/* What would be built in the place of an external may not be needed, so with `may_fail` a source
 * that is not to be had does not spoil the mirror. */
static bool fetch_all(struct session *s, nodes list, bool may_fail)
{
    struct installer in;
    if (!session_installer(s, &in))
        return false;
    print_warnings(s->diag);
    in.options.keep_going = true;
    struct lenient_observer lenient_observer = {in.observer, s->diag};
    if (may_fail)
        in.observer = (struct observer){warn_of_failure, &lenient_observer};
    bool ok = install_fetch(&in, list, s->diag);
    session_end_work(s, &in);
    if (ok || !may_fail || s->interrupted_by)
        return ok;
    diag_clear(s->diag);
    print_warnings(s->diag);
    return true;
}

static bool print_sources(struct session *s, nodes list, const char *dir)
{
    json_t *all = json_array();
    EACH (node, list)
        EACH (source, (*node)->sources) {
            json_t *item = json_object();
            json_put(item, "name", (*node)->name);
            json_put(item, "version", (*node)->version.text);
            json_put(item, "sha256", source->sha256);
            json_put(item, "commit", source->commit);
            json_put(item, "into", source->into);
            json_put(item, "path", path_join(s->arena, dir, mirror_file_name(s->arena, source)));
            json_array_append_new(all, item);
        }
    return print_json(s->arena, json_pack("{s:o}", "sources", all));
}

static bool fetch(struct session *s)
{
    struct graph graph;
    if (!session_resolve(s, &graph))
        return false;
    nodes list = with_new_sources(s->arena, graph.all);
    return fetch_all(s, list, false) &&
           (!given(s, OPT_JSON) || print_sources(s, list, s->sources.cache));
}

const struct command CMD_FETCH = {
    .name = "fetch",
    .arguments = "SPEC...",
    .summary = "Download and verify the sources of a request",
    .details = "Dependencies are included, so that `install --offline` can follow.",
    .examples = "fetch ucx+verbs~cuda",
    .options = OPT(JSON) | OPT(FRESH) | STACK_OPTIONS,
    .least = 1,
    .needs = NEEDS_STORE,
    .run = fetch,
};

/* Patches live beside their recipes, and a lock holds only with the recipes that it was made from.
 */
static bool mirror_recipes(struct session *s, const struct graph *graph, const char *dir,
                           struct diag *d)
{
    const char *repo = path_join(s->arena, dir, "recipes");
    EACH (node, graph->all) {
        const struct recipe *recipe = (*node)->today.recipe;
        if (recipe && !recipe_copy(s->arena, recipe, (*node)->today.archive, repo, d))
            return false;
    }
    return true;
}

static void say_what_the_site_needs(struct arena *a, const struct graph *graph)
{
    strs parts = {0}, built = {0};
    EACH (node, graph->all)
        if (!(*node)->external)
            strs_add_once(a, &built, (*node)->name);
    EACH (node, graph->all) {
        if ((*node)->external && !strs_has(built, (*node)->name))
            strs_add_once(a, &parts, node_label(a, *node));
        nodes compilers = toolchain_members(a, (*node)->toolchain);
        EACH (compiler, compilers)
            if (!(*compiler)->hash)
                strs_add_once(a, &parts, node_label(a, *compiler));
        if ((*node)->install.state != NODE_EXTERNAL && (*node)->today.recipe &&
            node_wants_network(*node))
            print_status(a, "Left out", "what the build of %s downloads for itself",
                         node_label(a, *node));
    }
    if (parts.n)
        print_status(a, "Left out", "the host's %s", strs_phrase(a, parts, "and", parts.n));
}

/* The mirror is for a machine that has none of our installs, and perhaps none of our externals. */
static bool resolve_for_mirror(struct session *s, struct graph *own, struct graph *out)
{
    struct spec request;
    spec_list requests = s->stack.specs;
    s->call.options[OPT_FRESH] = s->call.options[OPT_NO_CACHE] = "";
    if (!session_resolve(s, own) || !session_spec(s, &request))
        return false;
    if (!given(s, OPT_FILE))
        PUSH(s->arena, requests, request);
    *out = graph_from_roots(s->arena,
                            bare_host_roots(s->arena, session_world(s), requests, own, s->diag));
    return true;
}

static bool has_all_sources(const struct session *s, const struct node *node)
{
    EACH (source, node->sources)
        if (!sources_cached(&s->sources, source))
            return false;
    return true;
}

static bool create(struct session *s)
{
    const char *dir = path_absolute(s->arena, NULL, s->call.words.at[0]);
    struct graph own, graph;
    PUSH(s->arena, s->sources.mirrors, dir);
    if (!resolve_for_mirror(s, &own, &graph))
        return false;
    nodes list = with_new_sources(s->arena, graph.all);
    nodes needed = {0}, spare = {0}, held = {0};
    struct map of_request = nodes_by_hash(s->arena, own.all);
    EACH (node, list) {
        nodes *part = map_get(&of_request, (*node)->hash) ? &needed : &spare;
        PUSH(s->arena, *part, *node);
    }
    bool whole = fetch_all(s, needed, false) && (!spare.n || fetch_all(s, spare, true));
    EACH (node, list)
        if (has_all_sources(s, *node))
            PUSH(s->arena, held, *node);
    struct diag problem = {.arena = s->arena};
    bool ok = (!whole && !list.n) || mirror_prepare(dir, &problem);
    size_t wanted = 0, copied = 0;
    EACH (node, list)
        EACH (source, (*node)->sources) {
            wanted++;
            if (ok && !s->interrupted_by && sources_cached(&s->sources, source)) {
                ok = sources_to_mirror(&s->sources, source, dir, &problem);
                copied += ok;
            }
        }
    ok = ok &&
         (!given(s, OPT_FILE) || s->interrupted_by || mirror_recipes(s, &graph, dir, &problem));
    if (!ok)
        *s->diag = problem;
    if (copied)
        print_status(s->arena, "Mirrored", "%zu of %zu source%s in %s", copied, wanted,
                     plural(wanted), dir);
    say_what_the_site_needs(s->arena, &graph);
    return whole && ok && (!given(s, OPT_JSON) || print_sources(s, held, dir));
}

const struct command CMD_MIRROR_CREATE = {
    .name = "mirror create",
    .arguments = "DIR SPEC...",
    .summary = "Gather the sources of a request in a mirror",
    .details =
        "Dependencies are included, whether or not this host has them, and a stack's recipes and patches go to DIR/recipes. DIR may be a mirror already.",
    .examples =
        "mirror create ./mirror ucx+verbs~cuda\nmirror create ./mirror -f stack.yaml --locked",
    .options = OPT(JSON) | OPT(FRESH) | STACK_OPTIONS,
    .least = 2,
    .before_specs = 1,
    .needs = NEEDS_STORE,
    .run = create,
};

static bool add(struct session *s)
{
    struct arena *a = s->arena;
    strs words = s->call.words, digests = {0};
    const char *dir = path_absolute(a, NULL, words.at[0]);
    for (size_t i = 1; i < words.n; i++)
        if (!fs_exists(words.at[i]) || fs_is_dir(words.at[i]))
            return diag_input(s->diag, "%s is not a file", words.at[i]);
    for (size_t i = 1; i < words.n; i++) {
        const char *sha256;
        if (!mirror_add_file(dir, words.at[i], &sha256, s->diag))
            return false;
        PUSH(a, digests, sha256);
        if (!given(s, OPT_JSON))
            printf("%s  %s\n", sha256, words.at[i]);
    }
    if (!given(s, OPT_JSON))
        return true;
    json_t *all = json_array();
    EACH (sha256, digests)
        json_array_append_new(all, json_pack("{s:s, s:o}", "sha256", *sha256, "path",
                                             json_text(path_join(a, dir, *sha256))));
    return print_json(a, json_pack("{s:o}", "sources", all));
}

const struct command CMD_MIRROR_ADD = {
    .name = "mirror add",
    .arguments = "DIR FILE...",
    .summary = "Put source archives in a mirror",
    .details = "Each is kept under its sha256, which is how a recipe finds it.",
    .examples = "mirror add ./mirror ucx-1.18.0.tar.gz",
    .options = OPT(JSON),
    .least = 2,
    .before_specs = 1,
    .run = add,
};
