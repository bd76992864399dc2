#include "install/working_tree.h"

#include "elf/elf.h"
#include "graph/remake.h"
#include "install/derive.h"
#include "relink/build_log.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <limits.h>
#include <unistd.h>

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

struct grafting {
    struct store *store;
    working_trees trees;
    struct map found; /* by name */
};

static const struct node *with_tree(struct arena *a, const struct node *node, const char *dir)
{
    struct node *copy = node_copy(a, node);
    copy->working_tree = dir;
    copy->sources = (source_list){0};
    EACH (source, node->sources)
        if (source->into)
            PUSH(a, copy->sources, *source);
    copy->today.archive = NULL;
    return copy;
}

/* What needs a tree may be made again in its prefix too, so none of these can be an upstream's. */
static const struct node *graft(struct remake *r, const struct node *node, const struct node *was)
{
    struct grafting *g = r->context;
    EACH (tree, g->trees)
        if (str_eq(node->name, tree->name) && !node->external) {
            map_add(r->arena, &g->found, tree->name);
            node = with_tree(r->arena, node, tree->dir);
        }
    if (node == was || r->failed)
        return node;
    struct node *derived = derive_node(g->store, node, r->diag);
    r->failed = !derived;
    if (!derived)
        return node;
    if (derived->install.upstream)
        derive_place_anew(g->store, derived);
    derived->install.state = NODE_TO_BUILD;
    derived->install.in_place = true;
    return derived;
}

bool working_trees_apply(struct store *store, working_trees trees, struct graph *graph,
                         struct diag *d)
{
    struct grafting g = {.store = store, .trees = trees};
    struct remake remake = {.arena = store->arena, .edit = graft, .context = &g, .diag = d};
    *graph = remake_graph(&remake, graph);
    if (remake.failed)
        return false;
    EACH (tree, trees)
        if (!map_get(&g.found, tree->name))
            return diag_input(d, "--source names %s, which this request does not build",
                              tree->name);
    return true;
}

bool working_trees_in(const struct graph *graph)
{
    EACH (node, graph->all)
        if ((*node)->install.in_place)
            return true;
    return false;
}

/* Of a shared library only the name matters, unless the install's build may have run its code. */
static const char *part_digest(struct arena *a, const struct node *install, const char *path,
                               enum part_kind kind, bool has_run)
{
    const char *digest = "";
    struct elf_info elf;
    if (kind == PART_LINK)
        return str_or(fs_link_target(a, path), "");
    if (kind == PART_LIBRARY && !has_run)
        return elf_read(a, path, &elf) ? str_or(elf.soname, "") : "";
    if (kind != PART_FOLDER &&
        (kind != PART_TWIN || has_run || parts_may_hold(install->install.prefix, path)))
        sha256_file(a, path, &digest, &(struct diag){.arena = a});
    return digest;
}

static parts parts_in_place(struct arena *a, const struct node *dep)
{
    parts all = {0};
    if (dep->install.in_place)
        parts_list(a, dep->install.prefix, &all, &(struct diag){.arena = a});
    return all;
}

/* All that can have gone into an install from those that are made in place, as it is now. */
static const char *inputs_now(struct arena *a, const struct node *install)
{
    struct buf text = {.arena = a};
    nodes deps = node_closure(a, install, DEP_ANY, DEP_RUNTIME);
    struct build_runs runs = build_runs_of(a, install);
    bool has_run = false;
    EACH (dep, deps)
        has_run = has_run || build_may_have_run(a, &runs, (*dep)->name,
                                                parts_entry_points(a, (*dep)->install.prefix,
                                                                   parts_in_place(a, *dep)));
    EACH (dep, deps) {
        const char *prefix = (*dep)->install.prefix;
        parts all = parts_in_place(a, *dep);
        EACH (part, all)
            buf_fmt(&text, "%s %s\n", part->path,
                    part_digest(a, install, path_join(a, prefix, part->path), part->kind, has_run));
    }
    return sha256_hex(a, buf_text(&text), text.n);
}

static const char *note_path(struct arena *a, const struct node *node)
{
    return meta_path(a, node->install.prefix, META_TREE_INPUTS);
}

static bool inputs_hold(struct arena *a, const struct node *node)
{
    return record_is_there(a, node->install.prefix) &&
           str_eq(fs_read_or_null(a, note_path(a, node)), inputs_now(a, node));
}

bool working_tree_is_up_to_date(struct arena *a, const struct node *node)
{
    return node_origin(node) != FROM_WORKING_TREE && inputs_hold(a, node);
}

bool working_tree_forget_stale(struct arena *a, const struct node *node, const char *stage,
                               struct diag *d)
{
    bool needs_tree = false;
    EACH (edge, node->deps)
        needs_tree |= edge->node->install.in_place;
    return !needs_tree || inputs_hold(a, node) ||
           (tree_discard(stage, d) && tree_remove(note_path(a, node), d));
}

bool working_tree_note_inputs(struct arena *a, const struct node *node, struct diag *d)
{
    const char *text = inputs_now(a, node);
    return fs_replace(note_path(a, node), text, strlen(text), d);
}
