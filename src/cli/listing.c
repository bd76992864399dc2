#include "cli/listing.h"

#include "cli/output.h"
#include "graph/json.h"
#include "store/tenure.h"
#include "store/wants.h"

static struct wants read_wants(struct store *store, struct diag *d)
{
    struct diag problem = {.arena = store->arena};
    struct wants wants;
    if (!wants_read(store->arena, store->root, &wants, &problem))
        diag_warn(d, "%s", problem.message);
    return wants;
}

static want_list dropped_by(const struct wants *wants, const struct node *node)
{
    const want_list *list = map_get(&wants->dropped_by, node->hash);
    return list ? *list : (want_list){0};
}

static void add_wanters(struct buf *b, struct wants *wants, const struct node *node)
{
    want_list wanters = wants_of(wants, node->hash, node->here->requested),
              former = dropped_by(wants, node);
    EACH (want, wanters)
        if ((*want)->by.path)
            buf_fmt(b, ", %s %s", wanter_kind_name((*want)->by.kind), (*want)->by.path);
        else
            buf_add(b, ", asked for");
    EACH (want, former)
        buf_fmt(b, ", dropped from %s", (*want)->by.path);
    if (!wanters.n && !former.n && !node->here->upstream)
        buf_add(b, ", dependency");
}

static void add_marks(struct buf *b, struct store *store, const struct node *node)
{
    const struct node *successor = tenure_successor(store, node);
    enum tenure tenure = tenure_of(store, node);
    if (tenure == TENURE_ROLLED_BACK || tenure == TENURE_PENDING)
        buf_add(b, tenure == TENURE_PENDING ? ", of an unfinished upgrade" : ", rolled back");
    if (successor)
        buf_fmt(b, ", replaced by /%.*s", SHORT_HASH, successor->hash);
    if (node->relinked_from)
        buf_fmt(b, ", relinked from /%.*s", SHORT_HASH, node->relinked_from);
    if (node->working_tree)
        buf_fmt(b, ", from the working tree %s", node->working_tree);
    if (node->here->upstream)
        buf_fmt(b, ", upstream in %s", node->here->upstream);
}

static const char *remarks(struct arena *a, struct store *store, struct wants *wants,
                           const struct node *node)
{
    struct buf b = {.arena = a};
    double size = store_size(store, node);
    buf_fmt(&b, "# %s, %s", date_text(a, node->here->installed_at),
            size < 0 ? "size unknown" : bytes_text(a, size));
    add_wanters(&b, wants, node);
    add_marks(&b, store, node);
    return strchr(buf_text(&b), '\n') ? str_replace_chars(a, b.bytes, "\n", "?") : b.bytes;
}

void print_installs(struct store *store, nodes installs, struct diag *d)
{
    enum { WIDEST_COLUMN = 60 };
    struct arena *a = store->arena;
    struct wants wants = read_wants(store, d);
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
                   *rest = remarks(a, store, &wants, installs.at[i]);
        printf("%s  %-*s  %s\n", plain ? hash : styled(a, stdout, STYLE_DIM, hash), (int)width,
               texts.at[i], plain ? rest : styled(a, stdout, STYLE_DIM, rest));
    }
}

static json_t *wanters_to_json(want_list list)
{
    json_t *array = json_array();
    EACH (want, list) {
        json_t *item = json_pack("{s:s}", "kind", wanter_kind_name((*want)->by.kind));
        json_put(item, "path", (*want)->by.path);
        json_array_append_new(array, item);
    }
    return array;
}

static void add_facts(json_t *object, struct store *store, struct wants *wants,
                      const struct node *node)
{
    const struct node *successor = tenure_successor(store, node);
    double size = store_size(store, node);
    json_object_set_new(object, "size", size < 0 ? json_null() : json_integer((json_int_t)size));
    json_object_set_new(object, "wanted_by",
                        wanters_to_json(wants_of(wants, node->hash, node->here->requested)));
    if (dropped_by(wants, node).n)
        json_object_set_new(object, "dropped_by", wanters_to_json(dropped_by(wants, node)));
    json_put(object, "replaced_by", successor ? successor->hash : NULL);
}

json_t *installs_to_json(struct store *store, const struct graph *graph, struct diag *d)
{
    struct wants wants = read_wants(store, d);
    json_t *result = graph_to_json(store->arena, graph), *list = json_object_get(result, "nodes");
    for (size_t i = 0; i < graph->all.n; i++)
        if (graph->all.at[i]->here->state == NODE_INSTALLED)
            add_facts(json_array_get(list, graph->all.n - 1 - i), store, &wants, graph->all.at[i]);
    return result;
}
