#include "stack/shared.h"

#include "graph/match.h"
#include "graph/target.h"
#include "graph/toolchain.h"

struct shared_node {
    const struct node *whole, *view;
    strs toolchains; /* of the specs that it serves */
    bool is_root;
};

const char *shared_toolchain(struct arena *a, const struct spec *spec)
{
    const struct term *root = spec->terms.at;
    const struct setting *target = term_setting(root, "target");
    return str_fmt(a, "%s@%s %s", str_or(root->compiler, ""),
                   versions_text(a, root->compiler_versions),
                   target ? str_or(target->text, "") : "");
}

static struct shared_node *add(struct shared *s, const struct node *node, const char *toolchain)
{
    struct shared_node *entry = map_get(&s->by_hash, node->hash);
    bool known = entry;
    if (!known) {
        map_put(s->arena, &s->by_hash, node->hash, entry = NEW(s->arena, struct shared_node));
        entry->whole = node;
    }
    if (strs_has(entry->toolchains, toolchain))
        return entry;
    PUSH(s->arena, entry->toolchains, toolchain);
    EACH (edge, entry->whole->deps)
        edge->node = add(s, edge->node, toolchain)->whole;
    if (!known) {
        entry->view = node_as_built(s->arena, node, NODE_LOCKED, &s->views);
        PUSH(s->arena, s->list, entry);
    }
    return entry;
}

const struct node *shared_add(struct shared *s, const struct node *node, const struct spec *spec,
                              bool is_root)
{
    struct shared_node *entry = add(s, node, shared_toolchain(s->arena, spec));
    entry->is_root |= is_root;
    return entry->whole;
}

/* Whether a node of another toolchain's spec is nonetheless what this root would pass down. */
static bool would_inherit(const struct shared *s, const struct node *node, const struct term *root)
{
    const struct node *own = node->toolchain.compiler;
    const struct setting *target = term_setting(root, "target");
    bool compiler = !own || (root->compiler ? toolchain_matches(node->toolchain, root)
                                            : compiler_same(own, s->usual));
    return node->here->state == NODE_EXTERNAL ||
           (compiler &&
            (target ? platform_matches(node, target) : target_is_baseline(node->target)));
}

nodes shared_offer(const struct shared *s, spec_list group)
{
    const char *toolchain = shared_toolchain(s->arena, group.at);
    nodes offered = {0};
    EACH (each, s->list) {
        const struct shared_node *entry = *each;
        bool fits = strs_has(entry->toolchains, toolchain) ||
                    would_inherit(s, entry->whole, group.at[0].terms.at);
        EACH (spec, group)
            fits &= !entry->is_root || !str_eq(entry->whole->name, spec->terms.at[0].name);
        if (fits)
            PUSH(s->arena, offered, entry->view);
    }
    return offered;
}
