#include "export/image.h"

#include "cache/redact.h"
#include "export/base_check.h"
#include "export/host_layer.h"
#include "export/oci.h"
#include "graph/env.h"
#include "host/place.h"
#include "modules/loading.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/proc.h"

#include <stdio.h>
#include <stdlib.h>

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define NO_TIME "1970-01-01T00:00:00Z"

enum { DOCKER_MOST_LAYERS = 125, MOST_NAMED = 8 };

struct image {
    struct arena *arena;
    struct diag *diag;
    struct host *host;
    const char *scratch;
    unsigned files;      /* made there so far */
    struct layer layout; /* the files of the archive */
    json_t *config, *layers;
    struct host_layer needs;
    struct base_files base; /* its `arena` is NULL if there is none */
};

/* An object's member, which is made if it is missing or of another type. */
static json_t *member(json_t *object, const char *key, json_t *empty)
{
    json_t *found = json_object_get(object, key);
    if (!found || json_typeof(found) != json_typeof(empty))
        json_object_set(object, key, found = empty);
    json_decref(empty);
    return found;
}

static const char *scratch_file(struct image *im)
{
    return str_fmt(im->arena, "%s/%u", im->scratch, im->files++);
}

static const char *blob_name(struct arena *a, const char *hex)
{
    return str_fmt(a, "/" OCI_BLOBS "/%s", hex);
}

/* Gives a descriptor, which the caller frees. */
static bool add_blob(struct image *im, const char *file, const char *type, json_t **out)
{
    struct arena *a = im->arena;
    const char *hex;
    struct stat st;
    if (!sha256_file(a, file, &hex, im->diag))
        return false;
    if (stat(file, &st) != 0)
        return diag_errno(im->diag, "cannot read %s", file);
    layer_add_as(&im->layout, file, blob_name(a, hex));
    *out = json_pack("{s:s+, s:s+, s:I}", "mediaType", OCI_TYPE, type, "digest", OCI_DIGEST, hex,
                     "size", (json_int_t)st.st_size);
    return true;
}

/* It frees `value`. */
static bool write_json(struct image *im, const char *file, json_t *value)
{
    const char *text = json_compact(im->arena, value);
    return fs_replace(file, text, strlen(text), im->diag);
}

static bool add_json_blob(struct image *im, json_t *value, const char *type, json_t **out)
{
    const char *file = scratch_file(im);
    return write_json(im, file, value) && add_blob(im, file, type, out);
}

static bool add_json_file(struct image *im, const char *name, json_t *value)
{
    const char *file = scratch_file(im);
    layer_add_as(&im->layout, file, name);
    return write_json(im, file, value);
}

/* A layer is not compressed, so its digest is that of its contents, whatever zlib this host has. */
static bool add_layer(struct image *im, struct layer *layer, const char *what)
{
    const char *file = scratch_file(im);
    json_t *descriptor, *rootfs = member(im->config, "rootfs", json_object());
    if (!layer_write(layer, file, im->diag) || !add_blob(im, file, "layer.v1.tar", &descriptor))
        return false;
    json_put(rootfs, "type", "layers");
    json_array_append(member(rootfs, "diff_ids", json_array()),
                      json_object_get(descriptor, "digest"));
    json_array_append_new(im->layers, descriptor);
    /* A history has to account for every layer, so a base that has none gets none. */
    if (json_array_size(im->layers) == 1 || json_array_size(json_object_get(im->config, "history")))
        json_array_append_new(member(im->config, "history", json_array()),
                              json_pack("{s:s, s:o}", "created", NO_TIME, "created_by",
                                        json_text(str_fmt(im->arena, "hpcpkg: %s", what))));
    return true;
}

static bool start_from_base(struct image *im, const char *name, const struct graph *graph)
{
    struct arena *a = im->arena;
    struct oci_base base;
    bool ok = oci_read(a, name, path_join(a, im->scratch, "base"), &base, im->diag);
    im->config = base.config;
    im->layers = base.layers;
    if (!ok)
        return false;
    EACH (file, base.files)
        layer_add_as(&im->layout, path_real_or_same(a, *file), blob_name(a, path_base(*file)));
    im->base = (struct base_files){.arena = a, .layers = base.files, .scratch = im->scratch};
    if (!base_files_read(&im->base, im->diag))
        return false;
    EACH (node, graph->all)
        if ((*node)->external &&
            !base_files_find(&im->base, str_or((*node)->install.program, (*node)->external)))
            diag_warn(im->diag, "the base lacks %s, which this host has in %s",
                      node_label(a, *node), (*node)->external);
    EACH (lack, im->needs.lacks)
        if (!base_files_find(&im->base, lack->path))
            diag_warn(im->diag, "the base lacks %s", lack->text);
    return true;
}

static bool start_from_host(struct image *im, env_changes *env)
{
    struct host_layer *host = &im->needs;
    /* Open MPI 5 does not start without a home. This one is what its /etc/passwd gives. */
    im->config = json_pack("{s:s, s:s, s:{s:[s], s:[s]}}", "architecture", oci_architecture(), "os",
                           "linux", "config", "Cmd", "/bin/sh", "Env", "HOME=/tmp");
    im->layers = json_array();
    EACH (dir, host->library_path)
        PUSH(im->arena, *env,
             {.action = ENV_APPEND, .name = "LD_LIBRARY_PATH", .value = *dir, .separator = ":"});
    EACH (lack, host->lacks)
        diag_warn(im->diag, "the image lacks %s; --base can supply it", lack->text);
    if (host->left_out.n)
        diag_warn(im->diag, "the image lacks what others cannot read: %s",
                  strs_phrase(im->arena, host->left_out, "and", MOST_NAMED));
    return add_layer(im, &host->layer, "what the installs need of the host");
}

static bool add_install(struct image *im, const struct node *node)
{
    struct arena scratch = {0};
    struct layer layer = {.arena = &scratch};
    const char *origin = node->working_tree                    ? ", from a working tree"
                         : node_origin(node) == FROM_RELINKING ? ", relinked"
                                                               : "";
    bool ok = redact_check_files(&scratch, im->host, node, im->diag) &&
              layer_add_tree(&layer, node->install.prefix, im->diag) &&
              add_layer(im, &layer, str_fmt(im->arena, "%s%s", node_id(im->arena, node), origin));
    arena_free(&scratch);
    return ok;
}

static bool holds_path(const struct image *im, const char *path)
{
    if (*path != '/')
        return false;
    return im->base.arena
               ? base_files_find(&im->base, path) != NULL
               : map_get(&im->needs.layer.names, path_absolute(im->arena, NULL, path)) != NULL;
}

/* A private value may stay only if it is made of paths that anyone can list in the image. */
static env_changes public_changes(struct image *im, env_changes all)
{
    struct arena *a = im->arena;
    env_changes kept = {0};
    strs dropped = {0};
    EACH (change, all) {
        if (!change->is_private || change->action == ENV_UNSET) {
            PUSH(a, kept, *change);
            continue;
        }
        strs items = str_split(a, change->value, ":"), held = {0};
        EACH (item, items)
            if (holds_path(im, *item))
                PUSH(a, held, *item);
        if (held.n < items.n)
            strs_add_once(a, &dropped, change->name);
        if (held.n || !items.n) {
            PUSH(a, kept, *change);
            kept.at[kept.n - 1].value = strs_join(a, held, ":");
        }
    }
    if (dropped.n)
        diag_warn(
            im->diag,
            "the image lacks the declared value of %s, which may be private; give it when the "
            "image is run",
            strs_phrase(a, dropped, "and", dropped.n));
    return kept;
}

/* Returns the image's variables. */
static strs set_environment(struct image *im, env_changes changes)
{
    json_t *settings = member(im->config, "config", json_object());
    strs env = json_strs(im->arena, json_object_get(settings, "Env"));
    if (!env_get(env, "PATH"))
        env_set(im->arena, &env, "PATH", USUAL_PATH);
    env_load(im->arena, &env, public_changes(im, changes));
    json_object_set_new(settings, "Env", json_texts(env));
    return env;
}

static void warn_of_home(struct image *im, nodes all)
{
    struct arena *a = im->arena;
    const char *home = str_or(getenv("HOME"), ""), *real = *home == '/' ? path_real(a, home) : NULL;
    if (!real || str_eq(real, "/"))
        return;
    for (size_t i = all.n; i-- > 0;) { /* the root says more than an external does */
        const char *prefix = all.at[i]->install.prefix;
        if (!path_within(prefix, home) && !path_within(path_real_or_same(a, prefix), real))
            continue;
        diag_warn(
            im->diag,
            "%s is under the home folder, which Apptainer mounts over the image's; run it with "
            "--no-home from another folder, or install outside %s",
            all.at[i]->external ? prefix : path_dir(a, prefix), home);
        return;
    }
}

static bool add_index(struct image *im, const char **digest)
{
    json_t *config, *manifest;
    json_put(im->config, "created", NO_TIME);
    if (!add_json_blob(im, json_incref(im->config), "config.v1+json", &config) ||
        !add_json_blob(im,
                       json_pack("{s:i, s:s, s:o, s:O}", "schemaVersion", 2, "mediaType",
                                 OCI_TYPE "manifest.v1+json", "config", config, "layers",
                                 im->layers),
                       "manifest.v1+json", &manifest))
        return false;
    *digest = json_get(im->arena, manifest, "digest");
    json_object_set_new(manifest, "annotations", json_pack("{s:s}", OCI_TAG, "latest"));
    return add_json_file(im, "/index.json",
                         json_pack("{s:i, s:s, s:[o]}", "schemaVersion", 2, "mediaType",
                                   OCI_TYPE "index.v1+json", "manifests", manifest)) &&
           add_json_file(im, "/oci-layout", json_pack("{s:s}", "imageLayoutVersion", "1.0.0"));
}

static int by_name_and_hash(const void *x, const void *y)
{
    const struct node *first = *(const struct node *const *)x;
    const struct node *second = *(const struct node *const *)y;
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->hash, second->hash);
}

static bool assemble(struct image *im, const struct image_request *request,
                     struct image_summary *out)
{
    struct arena *a = im->arena;
    struct host *host = request->host;
    env_changes env;
    nodes roots = {0};
    PUSH_ALL(a, roots, request->installs);
    SORT(roots, by_name_and_hash);
    if (!loading_changes(a, request->root, host->config, host->repos, roots, &env, im->diag))
        return false;
    struct remake placing = place_all(a, host, im->diag);
    struct graph graph = graph_from_roots(a, remake_nodes(&placing, roots));
    if (placing.failed ||
        !host_layer_gather(a, &graph, request->base ? NULL : im->scratch, &im->needs, im->diag))
        return false;
    if (!(request->base ? start_from_base(im, request->base, &graph) : start_from_host(im, &env)))
        return false;
    const char *library_path = str_or(env_get(set_environment(im, env), "LD_LIBRARY_PATH"), "");
    if (request->base &&
        !base_check(&im->base, im->needs.needs, str_split(a, library_path, ":"), im->diag))
        return false;
    warn_of_home(im, graph.all);
    out->host_libraries = im->needs.libraries;
    EACH (node, graph.all) {
        if ((*node)->external)
            continue;
        if (!add_install(im, *node))
            return false;
        PUSH(a, out->installs, *node);
    }
    if (json_array_size(im->layers) > DOCKER_MOST_LAYERS)
        diag_warn(im->diag, "the image has %zu layers, and Docker runs none with more than %d",
                  json_array_size(im->layers), DOCKER_MOST_LAYERS);
    return add_index(im, &out->digest);
}

static bool write_archive(struct image *im, const char *path, double *bytes)
{
    const char *whole = path_join(im->arena, im->scratch, "image");
    const char *plain = path_join(im->arena, im->scratch, "folder");
    struct stat st;
    layer_add_as(&im->layout, plain, "/blobs");
    layer_add_as(&im->layout, plain, "/" OCI_BLOBS);
    if (!fs_make_dirs(plain, im->diag) || !layer_write(&im->layout, whole, im->diag))
        return false;
    if (stat(whole, &st) != 0 || rename(whole, path) != 0)
        return diag_errno(im->diag, "cannot write %s", path);
    *bytes = (double)st.st_size;
    return true;
}

bool image_write(struct arena *a, const struct image_request *request, struct image_summary *out,
                 struct diag *d)
{
    const char *path = str_or(path_real(a, request->path), path_absolute(a, NULL, request->path));
    struct image im = {.arena = a,
                       .diag = d,
                       .host = request->host,
                       .scratch = fs_temp_name(a, path),
                       .layout = {.arena = a}};
    struct stat st;
    *out = (struct image_summary){0};
    if (str_eq(request->path, "-") || (stat(path, &st) == 0 && !S_ISREG(st.st_mode)))
        return diag_input(d, "an image is written to a file, and `%s` is none", request->path);
    bool ok = tree_remove(im.scratch, d) && fs_make_dirs(im.scratch, d) &&
              assemble(&im, request, out) && write_archive(&im, path, &out->bytes);
    loader_close(&im.needs.loader);
    json_decref(im.config);
    json_decref(im.layers);
    tree_remove(im.scratch, &(struct diag){.arena = a});
    return ok;
}
