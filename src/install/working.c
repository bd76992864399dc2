#include "install/working.h"

#include "build/inputs.h"
#include "elf/elf.h"
#include "graph/identity.h"
#include "install/derive.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/sha256.h"
#include "util/tree.h"

bool working_trees_read(struct arena *a, const char *text, working_trees *out, struct diag *d)
{
    strs lines = str_split(a, str_or(text, ""), "\n");
    EACH (line, lines) {
        const char *equals = strchr(*line, '=');
        if (!equals || equals == *line || !equals[1])
            return diag_input(d, "--source takes NAME=DIR, not `%s`", *line);
        struct working_tree tree = {str_ndup(a, *line, (size_t)(equals - *line)),
                                    path_real(a, path_absolute(a, NULL, equals + 1))};
        if (!tree.dir || !fs_is_dir(tree.dir))
            return diag_input(d, "the working tree %s is not a folder", equals + 1);
        if (!str_is_utf8(tree.dir))
            return diag_input(d, "the path of the working tree %s is not UTF-8", equals + 1);
        EACH (other, *out)
            if (str_eq(other->name, tree.name))
                return diag_input(d, "--source names %s twice", tree.name);
        PUSH(a, *out, tree);
    }
    return true;
}

static bool graft(struct installer *in, const struct node *planned, const char *dir,
                  struct map *substitutes, struct diag *d)
{
    const struct node *derived;
    if (!derive_node(in->store, planned, substitutes, &derived, d))
        return false;
    struct node *node = node_copy(in->arena, derived);
    node->working_tree = dir;
    node->sources = (source_list){0};
    EACH (source, derived->sources)
        if (source->into)
            PUSH(in->arena, node->sources, *source);
    node->here->archive = NULL;
    if (!identity_assign(in->arena, node, d))
        return false;
    derive_place(in->store, node);
    node->here->state = NODE_TO_BUILD;
    map_put(in->arena, substitutes, planned->hash, node);
    map_add(in->arena, &in->again, node->hash);
    return true;
}

static bool needs_any(const struct node *node, const struct map *hashes)
{
    EACH (edge, node->deps)
        if (map_get(hashes, edge->node->hash))
            return true;
    return false;
}

/* What needs a tree may be made again in its prefix too, so none of these can be an upstream's. */
static void include_dependents(struct installer *in, const struct graph *graph)
{
    EACH (node, graph->all) {
        if (needs_any(*node, &in->again))
            map_add(in->arena, &in->again, (*node)->hash);
        if ((*node)->here->upstream && map_get(&in->again, (*node)->hash))
            derive_place_anew(in->store, *node);
    }
}

bool working_trees_graft(struct installer *in, working_trees trees, struct graph *graph,
                         struct diag *d)
{
    struct map substitutes = {0}, found = {0};
    nodes roots = {0};
    EACH (node, graph->all)
        EACH (tree, trees) {
            if (!str_eq((*node)->name, tree->name) || (*node)->external)
                continue;
            map_add(in->arena, &found, tree->name);
            if (!graft(in, *node, tree->dir, &substitutes, d))
                return false;
        }
    EACH (tree, trees)
        if (!map_get(&found, tree->name))
            return diag_input(d, "--source names %s, which this request does not build",
                              tree->name);
    EACH (root, graph->roots) {
        PUSH(in->arena, roots, NULL);
        if (!derive_node(in->store, *root, &substitutes, &roots.at[roots.n - 1], d))
            return false;
    }
    *graph = graph_from_roots(in->arena, roots);
    include_dependents(in, graph);
    return true;
}

/* The files that went into an install from those in `changing`, as they are now. Of a shared
 * library that it loads at run time, only the name matters. */
static const char *inputs_now(struct arena *a, const struct node *install,
                              const struct map *changing)
{
    struct buf text = {.arena = a};
    nodes deps = node_closure(a, install, DEP_ANY, DEP_RUNTIME);
    EACH (dep, deps) {
        bool known;
        strs paths =
            map_get(changing, (*dep)->hash) ? inputs_opened(a, install, *dep, &known) : (strs){0};
        EACH (path, paths) {
            const char *full = path_join(a, (*dep)->here->prefix, *path), *digest = "gone";
            struct elf_info elf;
            if (known && elf_read(a, full, &elf) && !elf.is_program)
                digest = str_or(elf.soname, "");
            else
                sha256_file(a, full, &digest, &(struct diag){.arena = a});
            buf_fmt(&text, "%s %s\n", *path, digest);
        }
    }
    return sha256_hex(a, buf_text(&text), text.n);
}

static bool install_one(struct installer *in, const struct graph *graph, const struct node *node,
                        struct diag *d)
{
    struct installer part = *in;
    struct graph one = graph_from_root(in->arena, node);
    part.as_dependency = in->as_dependency || !graph_has_root(graph, node);
    node->here->state = NODE_TO_BUILD;
    bool ok = install_graph(&part, &one, d);
    in->interrupted_by = part.interrupted_by;
    return ok;
}

/* make would not see that another package's file has changed. */
static bool drop_stage(struct installer *in, const struct node *node, struct diag *d)
{
    struct plan_options options = install_plan_options(in, false);
    return tree_discard(plan_stage_path(in->arena, node, &options), d);
}

static bool bring_up_to_date(struct installer *in, const struct graph *graph,
                             const struct node *node, nodes *built, struct diag *d)
{
    struct arena *a = in->arena;
    const char *note = meta_path(a, node->here->prefix, META_TREE_INPUTS);
    bool there = record_is_there(a, node->here->prefix),
         holds = there && str_eq(fs_read_or_null(a, note), inputs_now(a, node, &in->again));
    if (holds && !node->working_tree) {
        node->here->state = NODE_INSTALLED;
        return true;
    }
    /* If this attempt fails, the next must not trust objects that were made from today's inputs. */
    if (!holds && needs_any(node, &in->again) &&
        !(drop_stage(in, node, d) && (!there || tree_remove(note, d))))
        return false;
    if (!install_one(in, graph, node, d))
        return false;
    PUSH(a, *built, node);
    const char *text = inputs_now(a, node, &in->again);
    return fs_replace(note, text, strlen(text), d);
}

/* One at a time, since what is made again decides which of the rest have to be. */
bool working_trees_install(struct installer *in, const struct graph *graph, nodes *built,
                           struct diag *d)
{
    nodes planned = *built;
    *built = (nodes){0};
    EACH (node, planned)
        if (!map_get(&in->again, (*node)->hash))
            PUSH(in->arena, *built, *node);
    struct map lost = {0};
    struct diag later = {.arena = in->arena};
    EACH (node, graph->all) {
        if (needs_any(*node, &lost) ||
            (map_get(&in->again, (*node)->hash) &&
             !bring_up_to_date(in, graph, *node, built, lost.n ? &later : d)))
            map_add(in->arena, &lost, (*node)->hash);
        if (lost.n && (!in->keep_going || in->interrupted_by))
            return false;
    }
    nodes rest = {0};
    EACH (node, graph->all)
        if (graph_has_root(graph, *node) && !map_get(&lost, (*node)->hash))
            PUSH(in->arena, rest, *node);
    struct graph others = graph_from_roots(in->arena, rest);
    in->again = (struct map){0};
    return install_graph(in, &others, lost.n ? &later : d) && !lost.n;
}
