#include "cli/print_installs.h"

#include "cli/output.h"
#include "graph/json.h"
#include "store/lifecycle.h"
#include "store/profiles.h"

static const struct profiles *read_profiles(struct store *store, struct diag *d)
{
    struct diag problem = {.arena = store->arena};
    const struct profiles *p;
    if (!store_need_profiles(store, &p, &problem))
        diag_warn(d, "%s; %s", problem.message, strs_join(store->arena, problem.hints, "; "));
    return p;
}

static profile_list dropped_by(struct arena *a, const struct profiles *p, const struct node *node)
{
    profile_list stacks = {0};
    EACH (each, p->all)
        if ((*each)->owner.kind == OWNER_STACK && profile_had(*each, node->hash) &&
            !hashes_have((*each)->pending, node->hash))
            PUSH(a, stacks, *each);
    return stacks;
}

static void add_owners(struct buf *b, const struct profiles *p, const struct node *node)
{
    profile_list wanting = profiles_wanting(b->arena, p, node->hash),
                 former = dropped_by(b->arena, p, node);
    EACH (each, wanting)
        if ((*each)->owner.kind == OWNER_REQUEST)
            buf_add(b, ", asked for");
        else
            buf_fmt(b, ", %s %s", owner_kind_name((*each)->owner.kind),
                    owner_label(&(*each)->owner));
    EACH (each, former)
        buf_fmt(b, ", dropped from %s", owner_label(&(*each)->owner));
    if (!wanting.n && !former.n && !node->install.requested && !node->install.upstream)
        buf_add(b, ", dependency");
}

static const char *pending_text(struct arena *a, const struct profiles *p, const struct node *node)
{
    EACH (each, p->all)
        if (hashes_have((*each)->partial.builds, node->hash))
            return str_fmt(a, ", of a partial install of %s", owner_label(&(*each)->partial.owner));
    return ", of an unfinished upgrade";
}

static void add_history_and_origin(struct buf *b, struct store *store, const struct profiles *p,
                                   const struct node *node)
{
    const struct node *successor = lifecycle_successor(store, node);
    enum lifecycle lifecycle = lifecycle_of(store, node);
    if (lifecycle == LIFECYCLE_ROLLED_BACK || lifecycle == LIFECYCLE_PENDING)
        buf_add(b,
                lifecycle == LIFECYCLE_PENDING ? pending_text(b->arena, p, node) : ", rolled back");
    if (successor)
        buf_fmt(b, ", replaced by /%.*s", SHORT_HASH, successor->hash);
    if (node->relinked_from)
        buf_fmt(b, ", relinked from /%.*s", SHORT_HASH, node->relinked_from);
    if (node->working_tree)
        buf_fmt(b, ", from the working tree %s", node->working_tree);
    if (node->install.upstream)
        buf_fmt(b, ", upstream in %s", node->install.upstream);
}

static const char *remarks(struct arena *a, struct store *store, const struct profiles *p,
                           const struct node *node)
{
    struct buf b = {.arena = a};
    double size = store_size(store, node);
    buf_fmt(&b, "# %s, %s", date_text(a, node->install.installed_at),
            size < 0 ? "size unknown" : bytes_text(a, size));
    add_owners(&b, p, node);
    add_history_and_origin(&b, store, p, node);
    return strchr(buf_text(&b), '\n') ? str_replace_chars(a, b.bytes, "\n", "?") : b.bytes;
}

void print_installs(struct store *store, nodes installs, struct diag *d)
{
    enum { WIDEST_COLUMN = 60 };
    struct arena *a = store->arena;
    const struct profiles *p = read_profiles(store, d);
    strs texts = {0};
    size_t width = 0;
    EACH (node, installs) {
        PUSH(a, texts, store_text(store, *node));
        size_t length = strlen(texts.at[texts.n - 1]);
        width = length > width && length <= WIDEST_COLUMN ? length : width;
    }
    bool plain = !is_terminal(stdout);
    for (size_t i = 0; i < texts.n; i++) {
        const char *hash = str_ndup(a, installs.at[i]->hash, SHORT_HASH),
                   *rest = remarks(a, store, p, installs.at[i]);
        printf("%s  %-*s  %s\n", plain ? hash : styled(a, stdout, STYLE_DIM, hash), (int)width,
               texts.at[i], plain ? rest : styled(a, stdout, STYLE_DIM, rest));
    }
}

static json_t *owner_brief_json(const struct owner *owner)
{
    json_t *item = json_pack("{s:s}", "kind", owner_kind_name(owner->kind));
    json_put(item, "name", owner->name);
    json_put(item, "path", owner->path);
    return item;
}

static json_t *owners_to_json(profile_list list)
{
    json_t *array = json_array();
    EACH (each, list)
        json_array_append_new(array, owner_brief_json(&(*each)->owner));
    return array;
}

static void add_facts(json_t *object, struct store *store, const struct profiles *p,
                      const struct node *node)
{
    const struct node *successor = lifecycle_successor(store, node);
    double size = store_size(store, node);
    json_object_set_new(object, "size", size < 0 ? json_null() : json_integer((json_int_t)size));
    json_object_set_new(object, "wanted_by",
                        owners_to_json(profiles_wanting(store->arena, p, node->hash)));
    profile_list former = dropped_by(store->arena, p, node);
    if (former.n)
        json_object_set_new(object, "dropped_by", owners_to_json(former));
    json_put(object, "replaced_by", successor ? successor->hash : NULL);
}

json_t *installs_to_json(struct store *store, const struct graph *graph, struct diag *d)
{
    const struct profiles *p = read_profiles(store, d);
    json_t *result = graph_to_json(store->arena, graph), *list = json_object_get(result, "nodes");
    for (size_t i = 0; i < graph->all.n; i++)
        if (graph->all.at[i]->install.state == NODE_INSTALLED)
            add_facts(json_array_get(list, graph->all.n - 1 - i), store, p, graph->all.at[i]);
    return result;
}
