#include "graph/json.h"

static const char *const LANGUAGES[] = {"c", "cxx", "fortran"};

static json_t *choices_to_json(choices list)
{
    json_t *object = json_object();
    EACH (choice, list)
        json_object_set_new(object, choice->name,
                            choice->kind == VARIANT_SET ? json_texts(choice->values)
                            : choice->kind == VARIANT_BOOL
                                ? json_boolean(strs_has(choice->values, "true"))
                                : json_text(choice->values.at[0]));
    return object;
}

static json_t *compiler_to_json(const struct compiler *compiler)
{
    if (!compiler)
        return json_null();
    json_t *object = json_object();
    json_put(object, "name", compiler->name);
    json_put(object, "version", compiler->version.text);
    for (size_t i = 0; i < LANG_COUNT; i++)
        json_put(object, LANGUAGES[i], compiler->programs[i]);
    return object;
}

static json_t *source_to_json(const struct source *source)
{
    if (!source->sha256 && !source->git)
        return json_null();
    json_t *object = json_object();
    json_put(object, "sha256", source->sha256);
    if (source->sha256)
        json_object_set_new(object, "urls", json_texts(source->urls));
    json_put(object, "git", source->git);
    json_put(object, "commit", source->commit);
    json_put(object, "ref", source->ref);
    return object;
}

static json_t *edges_to_json(struct arena *a, edges list, bool describe)
{
    json_t *array = json_array();
    EACH (edge, list) {
        json_t *object = json_object();
        json_put(object, "name", edge->node->name);
        json_put(object, "hash", edge->node->hash);
        json_object_set_new(object, "type", json_texts(dep_type_names(a, edge->types)));
        json_object_set_new(object, "virtuals", json_texts(edge->virtuals));
        if (describe) {
            json_put(object, "version", edge->node->version.text);
            json_put(object, "prefix", edge->node->prefix);
            json_object_set_new(object, "variants", choices_to_json(edge->node->variants));
        }
        json_array_append_new(array, object);
    }
    return array;
}

json_t *node_to_json(struct arena *a, const struct node *node)
{
    json_t *object = json_object();
    strs provides = {0};
    EACH (term, node->provides.terms)
        PUSH(a, provides, term_text(a, term));
    json_put(object, "name", node->name);
    json_put(object, "version", node->version.text);
    json_put(object, "hash", node->hash);
    json_put(object, "prefix", node->prefix);
    json_put(object, "status", node_state_name(node->state));
    json_object_set_new(object, "variants", choices_to_json(node->variants));
    json_object_set_new(object, "flags", choices_to_json(node->flags));
    json_object_set_new(object, "compiler", compiler_to_json(node->compiler));
    json_put(object, "target", node->target);
    json_put(object, "os", node->os);
    choices known = {0};
    EACH (fact, node->host)
        if (!strs_has(fact->values, "none"))
            PUSH(a, known, *fact);
    if (known.n)
        json_object_set_new(object, "host", choices_to_json(known));
    json_object_set_new(object, "source", source_to_json(&node->source));
    json_object_set_new(object, "provides", json_texts(provides));
    json_object_set_new(object, "deps", edges_to_json(a, node->deps, false));
    if (node->built_with.n)
        json_object_set_new(object, "built_with", edges_to_json(a, node->built_with, true));
    json_put(object, "recipe_digest", node->recipe_digest);
    json_put(object, "program", node->program);
    if (node->recipe_changed)
        json_object_set_new(object, "recipe_changed", json_true());
    if (node->installed_at > 0) {
        json_object_set_new(object, "requested", json_boolean(node->requested));
        json_object_set_new(object, "installed_at", json_real(node->installed_at));
    }
    return object;
}

json_t *graph_to_json(struct arena *a, const struct graph *graph)
{
    json_t *roots = json_array(), *all = json_array();
    EACH (root, graph->roots)
        json_array_append_new(roots, json_text((*root)->hash));
    for (size_t i = graph->all.n; i-- > 0;)
        json_array_append_new(all, node_to_json(a, graph->all.at[i]));
    return json_pack("{s:o, s:o}", "roots", roots, "nodes", all);
}

static choices choices_from_json(struct arena *a, json_t *object)
{
    choices list = {0};
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i)) {
        const json_t *value = json_object_iter_value(i);
        struct choice choice = {str_dup(a, json_object_iter_key(i)), VARIANT_SET,
                                json_strs(a, value)};
        if (json_is_boolean(value)) {
            choice.kind = VARIANT_BOOL;
            PUSH(a, choice.values, json_is_true(value) ? "true" : "false");
        } else if (json_is_string(value)) {
            choice.kind = VARIANT_SINGLE;
            PUSH(a, choice.values, str_dup(a, json_string_value(value)));
        }
        PUSH(a, list, choice);
    }
    choices_sort(list);
    return list;
}

static const struct compiler *compiler_from_json(struct arena *a, const json_t *object)
{
    if (!json_is_object(object))
        return NULL;
    struct compiler *compiler = NEW(a, struct compiler);
    compiler->name = str_or(json_get(a, object, "name"), "");
    compiler->version = version_make(a, str_or(json_get(a, object, "version"), ""));
    for (size_t i = 0; i < LANG_COUNT; i++)
        compiler->programs[i] = json_get(a, object, LANGUAGES[i]);
    return compiler;
}

/* What a whole node and an entry of `built_with` have in common. */
static struct node *description_from_json(struct arena *a, const json_t *value)
{
    struct node *node = NEW(a, struct node);
    const char *version = json_get(a, value, "version");
    node->name = json_get(a, value, "name");
    node->hash = json_get(a, value, "hash");
    node->prefix = str_or(json_get(a, value, "prefix"), "");
    /* These three become a path. */
    if (!node->name || !node->hash || !version || strchr(node->name, '/') ||
        strchr(node->hash, '/') || strchr(version, '/'))
        return NULL;
    node->version = version_make(a, version);
    node->variants = choices_from_json(a, json_object_get(value, "variants"));
    node->target = str_or(json_get(a, value, "target"), "");
    node->os = str_or(json_get(a, value, "os"), "");
    return node;
}

static bool edges_from_json(struct arena *a, const json_t *array, node_finder *find, void *context,
                            edges *out)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *value = json_array_get(array, i);
        struct edge edge = {.virtuals = json_strs(a, json_object_get(value, "virtuals"))};
        edge.node = find ? find(context, str_or(json_get(a, value, "hash"), ""))
                         : description_from_json(a, value);
        strs types = json_strs(a, json_object_get(value, "type"));
        EACH (type, types)
            edge.types |= dep_type_from_name(*type);
        if (!edge.node)
            return false;
        PUSH(a, *out, edge);
    }
    return true;
}

struct node *node_from_json(struct arena *a, const json_t *value, node_finder *find, void *context)
{
    struct node *node = description_from_json(a, value);
    const json_t *source = json_object_get(value, "source");
    struct diag ignored = {.arena = a};
    const char *provides = strs_join(a, json_strs(a, json_object_get(value, "provides")), " ");
    if (!node || !spec_parse(a, provides, &node->provides, &ignored) ||
        !edges_from_json(a, json_object_get(value, "deps"), find, context, &node->deps) ||
        !edges_from_json(a, json_object_get(value, "built_with"), NULL, NULL, &node->built_with))
        return NULL;
    for (enum node_state state = 0; state < NODE_STATE_COUNT; state++)
        if (str_eq(json_string_value(json_object_get(value, "status")), node_state_name(state)))
            node->state = state;
    node->flags = choices_from_json(a, json_object_get(value, "flags"));
    node->host = choices_from_json(a, json_object_get(value, "host"));
    node->compiler = compiler_from_json(a, json_object_get(value, "compiler"));
    node->source = (struct source){.sha256 = json_get(a, source, "sha256"),
                                   .urls = json_strs(a, json_object_get(source, "urls")),
                                   .git = json_get(a, source, "git"),
                                   .commit = json_get(a, source, "commit"),
                                   .ref = json_get(a, source, "ref")};
    node->recipe_digest = json_get(a, value, "recipe_digest");
    node->program = json_get(a, value, "program");
    node->requested = json_is_true(json_object_get(value, "requested"));
    node->installed_at = json_number_value(json_object_get(value, "installed_at"));
    return node;
}
