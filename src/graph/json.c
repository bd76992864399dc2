#include "graph/json.h"

#include "graph/env.h"
#include "graph/identity.h"
#include "graph/private.h"
#include "graph/toolchain.h"
#include "util/crypto.h"
#include "util/url.h"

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

static json_t *compiler_to_json(const struct node *compiler)
{
    return compiler ? json_pack("{s:o, s:o}", "name", json_text(compiler->name), "version",
                                json_text(compiler->version.text))
                    : json_null();
}

static json_t *source_to_json(struct arena *a, const struct source *source, bool placed)
{
    if (!source->sha256 && !source->git)
        return json_null();
    json_t *object = json_object();
    strs urls = {0};
    EACH (url, source->urls)
        PUSH(a, urls, url_for_display(a, *url));
    json_put(object, "sha256", source->sha256);
    if (source->sha256 && placed)
        json_object_set_new(object, "urls", json_texts(urls));
    json_put(object, "git", url_for_display(a, source->git));
    json_put(object, "commit", source->commit);
    json_put(object, "ref", source->ref);
    json_put(object, "file", source->file);
    json_put(object, "into", source->into);
    if (source->submodules)
        json_object_set_new(object, "submodules", json_true());
    return object;
}

static void put_sources(struct arena *a, json_t *object, const struct node *node, bool placed)
{
    json_object_set_new(object, "source", source_to_json(a, node_source(node), placed));
    size_t first = node_source(node) == node->sources.at;
    json_t *more = node->sources.n > first ? json_array() : NULL;
    for (size_t i = first; i < node->sources.n; i++)
        json_array_append_new(more, source_to_json(a, &node->sources.at[i], placed));
    json_object_set_new(object, "more_sources", more);
}

static json_t *edges_to_json(struct arena *a, edges list, bool describe)
{
    json_t *array = json_array();
    EACH (edge, list) {
        json_t *object = json_object();
        bool compiler = edge->types == DEP_COMPILER;
        json_put(object, "name", edge->node->name);
        json_put(object, "hash", edge->node->hash);
        json_object_set_new(
            object, "type",
            json_texts(dep_type_names(a, compiler ? DEP_BUILD | DEP_LINK : edge->types)));
        json_object_set_new(object, "virtuals", json_texts(edge->virtuals));
        if (compiler)
            json_object_set_new(object, "compiler", json_true());
        if (describe) {
            json_put(object, "version", edge->node->version.text);
            json_put(object, "prefix", edge->node->install.prefix);
            json_put(object, "working_tree", node_working_tree(a, edge->node));
            json_object_set_new(object, "variants", choices_to_json(edge->node->variants));
        }
        json_array_append_new(array, object);
    }
    return array;
}

static void put_changes(json_t *object, const char *key, env_changes changes)
{
    if (changes.n)
        json_object_set_new(object, key, env_to_json(changes));
}

/* A description whose values are withheld cannot be checked against its hash, so this digest ties
 * the two together. It is made only of what is written beside it, and so is no help in guessing a
 * value. */
static const char *digest_of(struct arena *a, const struct node *node)
{
    const char *text = str_fmt(a, "%s %s", node->hash, identity_public(a, node));
    return sha256_base32(a, text, strlen(text));
}

static bool put_withheld(struct arena *a, json_t *object, const char *key, const struct node *of)
{
    env_changes changes = of ? private_withhold(a, of->env) : (env_changes){0};
    put_changes(object, key, changes);
    return private_is_withheld(changes);
}

static json_t *hashed_env_to_json(struct arena *a, const struct node *node)
{
    json_t *object = json_object();
    put_changes(object, "exports", node->exports);
    bool withheld = put_withheld(a, object, "declared", node);
    withheld |= put_withheld(a, object, "compiler", node->toolchain.compiler);
    withheld |= put_withheld(a, object, "fortran_compiler", node->toolchain.fortran);
    json_put(object, "digest", withheld ? digest_of(a, node) : NULL);
    return object;
}

static json_t *to_json(struct arena *a, const struct node *node, bool placed)
{
    json_t *object = json_object();
    strs provides = {0};
    EACH (term, node->provides.terms)
        PUSH(a, provides, term_text(a, term));
    json_put(object, "name", node->name);
    json_put(object, "version", node->version.text);
    json_put(object, "hash", node->hash);
    if (placed || node->external) {
        json_put(object, "prefix", str_or(node->external, node->install.prefix));
        json_put(object, "status", node_state_name(node->install.state));
    }
    json_object_set_new(object, "variants", choices_to_json(node->variants));
    json_object_set_new(object, "flags", choices_to_json(node->flags));
    json_object_set_new(object, "compiler", compiler_to_json(node->toolchain.compiler));
    if (node->toolchain.fortran)
        json_object_set_new(object, "fortran_compiler", compiler_to_json(node->toolchain.fortran));
    json_put(object, "target", node->target);
    json_put(object, "os", node->os);
    if (node->host.n && (placed || !node->external))
        json_object_set_new(object, "host", choices_to_json(node->host));
    put_sources(a, object, node, placed);
    json_put(object, "relinked_from", node->relinked_from);
    json_put(object, "working_tree", node->working_tree);
    json_object_set_new(object, "provides", json_texts(provides));
    json_object_set_new(object, "deps", edges_to_json(a, node->deps, false));
    if (node->built_with.n)
        json_object_set_new(object, "built_with", edges_to_json(a, node->built_with, true));
    if (node->unhashed.n)
        json_object_set_new(object, "unhashed", json_texts(node->unhashed));
    json_put(object, "recipe_digest", node->recipe_digest);
    if (!node->incomplete && str_is_utf8(str_or(node->external, "")))
        json_object_set_new(object, "env", hashed_env_to_json(a, node));
    return object;
}

json_t *description_to_json(struct arena *a, const struct node *node)
{
    return to_json(a, node, false);
}

json_t *node_to_json(struct arena *a, const struct node *node)
{
    const struct install *install = &node->install;
    json_t *object = to_json(a, node, true), *programs = json_object();
    for (size_t i = 0; i < LANG_COUNT; i++) {
        json_put(json_object_get(object, "compiler"), LANGUAGES[i],
                 toolchain_program(a, node->toolchain, i));
        json_put(programs, LANGUAGES[i], install->programs[i]);
    }
    if (json_object_size(programs))
        json_object_set(object, "programs", programs);
    json_decref(programs);
    json_put(object, "program", install->program);
    json_put(object, "upstream", install->upstream);
    if (node->today.recipe_changed)
        json_object_set_new(object, "recipe_changed", json_true());
    if (install->host_libraries.are_known)
        json_object_set_new(object, "host_libraries", json_texts(install->host_libraries.names));
    if (install->host_libraries.dirs.n)
        json_object_set_new(object, "host_library_dirs", json_texts(install->host_libraries.dirs));
    if (install->owed.n)
        json_object_set_new(object, "owed_checks", json_texts(install->owed));
    if (install->installed_at > 0) {
        json_object_set_new(object, "requested", json_boolean(install->requested));
        json_object_set_new(object, "installed_at", json_real(install->installed_at));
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

static void programs_from_json(struct arena *a, const json_t *object, struct install *install)
{
    for (size_t i = 0; i < LANG_COUNT; i++)
        install->programs[i] = json_get(a, object, LANGUAGES[i]);
}

/* Reads a compiler as one of the host's. If it is in the store, the node behind an edge takes its
 * place later. */
static const struct node *compiler_from_json(struct arena *a, const json_t *value, const char *key)
{
    const json_t *object = json_object_get(value, key);
    if (!json_is_object(object))
        return NULL;
    struct node *compiler = NEW(a, struct node);
    *compiler = (struct node){
        .name = str_or(json_get(a, object, "name"), ""),
        .version = version_make(a, str_or(json_get(a, object, "version"), "")),
        .env = env_private_from_json(a, json_object_get(json_object_get(value, "env"), key)),
        .install.state = NODE_EXTERNAL};
    programs_from_json(a, json_object_get(value, "compiler"), &compiler->install);
    return compiler;
}

/* What a whole node and an edge say in the same way. An edge in `deps` has no version. */
static struct node *outline_from_json(struct arena *a, const json_t *value, const char *version)
{
    struct node node = {.name = json_get(a, value, "name"), .hash = json_get(a, value, "hash")};
    /* These three become a path. */
    if (!node.name || !node.hash || !version || strchr(node.name, '/') || strchr(node.hash, '/') ||
        strchr(version, '/'))
        return NULL;
    node.version = version_make(a, version);
    node.variants = choices_from_json(a, json_object_get(value, "variants"));
    node.working_tree = json_get(a, value, "working_tree");
    node.target = str_or(json_get(a, value, "target"), "");
    node.os = str_or(json_get(a, value, "os"), "");
    node.install.prefix = str_or(json_get(a, value, "prefix"), "");
    return node_copy(a, &node);
}

static bool edges_from_json(struct arena *a, const json_t *array, edges *out)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *value = json_array_get(array, i);
        struct edge edge = {
            .node = outline_from_json(a, value, str_or(json_get(a, value, "version"), "")),
            .virtuals = json_strs(a, json_object_get(value, "virtuals"))};
        strs types = json_strs(a, json_object_get(value, "type"));
        EACH (type, types)
            edge.types |= dep_type_from_name(*type);
        if (json_is_true(json_object_get(value, "compiler")))
            edge.types = DEP_COMPILER;
        if (!edge.node)
            return false;
        PUSH(a, *out, edge);
    }
    return true;
}

static void add_source(struct arena *a, const json_t *value, struct node *node)
{
    if (json_is_object(value))
        PUSH(a, node->sources,
             {.sha256 = json_get(a, value, "sha256"),
              .urls = json_strs(a, json_object_get(value, "urls")),
              .git = json_get(a, value, "git"),
              .commit = json_get(a, value, "commit"),
              .ref = json_get(a, value, "ref"),
              .file = json_get(a, value, "file"),
              .into = json_get(a, value, "into"),
              .submodules = json_is_true(json_object_get(value, "submodules"))});
}

static void install_from_json(struct arena *a, const json_t *value, struct install *install)
{
    for (enum node_state state = 0; state < NODE_STATE_COUNT; state++)
        if (str_eq(json_string_value(json_object_get(value, "status")), node_state_name(state)))
            install->state = state;
    install->program = json_get(a, value, "program");
    programs_from_json(a, json_object_get(value, "programs"), install);
    const json_t *libraries = json_object_get(value, "host_libraries");
    install->host_libraries =
        (struct host_libraries){libraries != NULL, json_strs(a, libraries),
                                json_strs(a, json_object_get(value, "host_library_dirs"))};
    install->owed = json_strs(a, json_object_get(value, "owed_checks"));
    install->requested = json_is_true(json_object_get(value, "requested"));
    install->installed_at = json_number_value(json_object_get(value, "installed_at"));
}

/* A node whose edges still lead to outlines. */
static struct node *parse(struct arena *a, const json_t *value)
{
    struct node *node = outline_from_json(a, value, json_get(a, value, "version"));
    const json_t *env = json_object_get(value, "env"),
                 *more = json_object_get(value, "more_sources");
    const char *provides = strs_join(a, json_strs(a, json_object_get(value, "provides")), " ");
    if (!node || !spec_parse(a, provides, &node->provides, &(struct diag){.arena = a}) ||
        !edges_from_json(a, json_object_get(value, "deps"), &node->deps) ||
        !edges_from_json(a, json_object_get(value, "built_with"), &node->built_with))
        return NULL;
    install_from_json(a, value, &node->install);
    node->external = node->install.state == NODE_EXTERNAL ? node->install.prefix : NULL;
    node->flags = choices_from_json(a, json_object_get(value, "flags"));
    node->host = choices_from_json(a, json_object_get(value, "host"));
    node->toolchain = (struct toolchain){compiler_from_json(a, value, "compiler"),
                                         compiler_from_json(a, value, "fortran_compiler")};
    add_source(a, json_object_get(value, "source"), node);
    for (size_t i = 0; i < json_array_size(more); i++)
        add_source(a, json_array_get(more, i), node);
    node->relinked_from = json_get(a, value, "relinked_from");
    node->unhashed = json_strs(a, json_object_get(value, "unhashed"));
    node->recipe_digest = json_get(a, value, "recipe_digest");
    node->exports = env_from_json(a, json_object_get(env, "exports"));
    node->env = env_private_from_json(a, json_object_get(env, "declared"));
    return node;
}

/* Whether anything could have given the node an `env` or exports. The first releases stored
 * neither, and so only such a node may fail to match its hash. */
static bool has_source_of_env(const struct node *node)
{
    return node->external || node->toolchain.compiler || node->deps.n || node->built_with.n;
}

enum node_reading node_from_json(struct arena *a, const json_t *value, node_finder *find,
                                 void *context, struct node **out)
{
    struct node *node = parse(a, value);
    *out = NULL;
    if (!node || (node->toolchain.fortran && !node->toolchain.compiler))
        return NODE_MALFORMED;
    const json_t *env = json_object_get(value, "env");
    node->incomplete = node_has_withheld(node)
                           ? !str_eq(digest_of(a, node), json_get(a, env, "digest"))
                           : !str_eq(identity_hash(a, node), node->hash);
    if (node->incomplete && (env || !has_source_of_env(node)))
        return NODE_ALTERED;
    edges outlines = node->deps;
    node->deps.n = 0;
    EACH (outline, outlines) {
        const struct node *dep = find(context, outline->node->hash);
        if (dep)
            node->deps.at[node->deps.n++] = (struct edge){dep, outline->types, outline->virtuals};
    }
    node->toolchain = toolchain_among(node->toolchain, node->deps);
    *out = node;
    return node->deps.n == outlines.n ? NODE_READ : NODE_LACKS_DEPENDENCY;
}
