#include "stack/shared_nodes.h"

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
    struct spec key = {0};
    PUSH(a, key.terms, {0});
    term_take_compilers(key.terms.at, root);
    if (target)
        PUSH(a, key.terms.at[0].settings, *target);
    EACH (term, spec->terms)
        if (term->caret && root->compiler && str_eq(term->name, root->compiler))
            PUSH(a, key.terms, *term);
    return spec_text(a, &key);
}

static struct shared_node *add(struct shared_nodes *s, const struct node *node,
                               const char *toolchain)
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
        PUSH(s->arena, s->all, entry->view);
    }
    return entry;
}

const struct node *shared_add(struct shared_nodes *s, const struct node *node,
                              const struct spec *spec, bool is_root)
{
    struct shared_node *entry = add(s, node, shared_toolchain(s->arena, spec));
    entry->is_root |= is_root;
    return entry->whole;
}

/* Whether a node of another toolchain's spec is nonetheless what this root would pass down. */
static bool would_inherit(const struct shared_nodes *s, const struct node *node,
                          const struct term *root)
{
    const struct node *own = node->toolchain.compiler;
    const struct setting *target = term_setting(root, "target");
    bool compiler =
        !own || (term_names_compiler(root)
                     ? toolchain_matches(node->toolchain, root)
                     : toolchain_same(node->toolchain, (struct toolchain){s->usual, NULL}));
    return node->install.state == NODE_EXTERNAL ||
           (compiler &&
            (target ? platform_matches(node, target) : target_is_baseline(node->target)));
}

nodes shared_offer(struct arena *a, const struct shared_nodes *s, spec_list group)
{
    const char *toolchain = shared_toolchain(a, group.at);
    struct map names = {0};
    nodes offered = {0};
    EACH (spec, group)
        map_add(a, &names, spec->terms.at[0].name);
    EACH (each, s->list) {
        const struct shared_node *entry = *each;
        if (!(entry->is_root && map_get(&names, entry->whole->name)) &&
            (strs_has(entry->toolchains, toolchain) ||
             would_inherit(s, entry->whole, group.at[0].terms.at)))
            PUSH(a, offered, entry->view);
    }
    return offered;
}
